//! The commands, and the settings of `serve`.

use clap::{Arg, Command};

use super::{code, table};
use crate::cli;

fn typed(argument: &Arg) -> String {
    let value = match argument.get_value_names() {
        Some(names) => names[0].to_string(),
        None => argument.get_id().as_str().to_uppercase(),
    };
    match argument.get_long() {
        Some(flag) if argument.get_action().takes_values() => format!("--{flag} {value}"),
        Some(flag) => format!("--{flag}"),
        None => value,
    }
}

fn variable(argument: &Arg) -> Option<String> {
    argument.get_env().map(|name| code(name.display()))
}

fn default(argument: &Arg) -> Option<String> {
    let first = argument
        .get_default_values()
        .first()
        .filter(|_| argument.get_action().takes_values());
    first.map(|value| code(value.display()))
}

fn meaning(argument: &Arg) -> String {
    let help = argument
        .get_help()
        .unwrap_or_else(|| panic!("`{}` needs a comment", typed(argument)));
    let choices = argument
        .get_possible_values()
        .into_iter()
        .filter(|_| argument.get_action().takes_values());
    match Vec::from_iter(choices.map(|choice| code(choice.get_name())))
        .join(", ")
        .as_str()
    {
        "" => format!("{help}."),
        choices => format!("{help}. One of {choices}."),
    }
}

fn arguments<'a>(all: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let sources = Vec::from_iter(variable(argument).into_iter().chain(default(argument)));
        [
            code(typed(argument)),
            sources.join(", or else "),
            meaning(argument),
        ]
    };
    table(["Argument", "Default", "Meaning"], all.map(row))
}

fn section(parent: &str, command: &Command, common: &[&Arg]) -> String {
    let name = format!("{parent} {}", command.get_name());
    let is_own = |argument: &&Arg| {
        !(argument.is_global_set()
            && common
                .iter()
                .any(|other| other.get_id() == argument.get_id()))
    };
    let own = match command.get_name() {
        "serve" => "It takes the [settings](settings.md).\n\n".to_owned(),
        _ => arguments(command.get_arguments().filter(is_own)),
    };
    let inner = String::from_iter(
        command
            .get_subcommands()
            .map(|inner| section(&name, inner, common)),
    );
    format!(
        "## {name}\n\n{}.\n\n{own}{inner}",
        command.get_about().unwrap_or_default()
    )
}

pub fn page() -> String {
    let mut all = cli::description()
        .disable_help_flag(true)
        .disable_help_subcommand(true);
    // That hands a command's global flags on to those within it.
    all.build();
    let client = all.find_subcommand("list").expect("it is a command");
    let common = Vec::from_iter(
        client
            .get_arguments()
            .filter(|argument| argument.is_global_set()),
    );
    format!(
        "{}\n{}{}",
        include_str!("../../templates/reference/commands.md"),
        arguments(common.iter().copied()),
        String::from_iter(
            all.get_subcommands()
                .map(|command| section("ensured", command, &common))
        )
    )
}

pub fn settings() -> String {
    let all = cli::description();
    let serve = all.find_subcommand("serve").expect("it is a command");
    let row = |setting: &Arg| {
        [
            variable(setting).unwrap_or_default(),
            code(format!("--{}", setting.get_long().unwrap_or_default())),
            default(setting).unwrap_or_default(),
            meaning(setting),
        ]
    };
    format!(
        "{}\n{}```text\n{}\n```",
        include_str!("../../templates/reference/settings.md"),
        table(
            ["Variable", "Flag", "Default", "Meaning"],
            serve.get_arguments().map(row)
        ),
        serve.get_after_help().unwrap_or_default()
    )
}
