//! Each kind's name, fields and outputs, with the rules that its description does not hold.

use ensured_core::kinds;
use ensured_core::model::schema::{Field, Life, Location, Schema};
use ensured_core::model::types::Type;

use super::{code, table};

/// An introduction, and then a section for each kind.
const RULES: &str = include_str!("../../templates/reference/kinds.md");

fn in_words(of_type: Type) -> String {
    match of_type {
        Type::Text => "text".into(),
        Type::Json => "JSON".into(),
        Type::Number => "number".into(),
        Type::Flag => "true or false".into(),
        Type::Any | Type::Object(_) => "object".into(),
        Type::List(item) => format!("list: {}", in_words(*item)),
        Type::Set(item) => format!("set: {}", in_words(*item)),
        Type::Map(item) => format!("map: {}", in_words(*item)),
    }
}

fn field_row(field: &Field) -> [String; 4] {
    let sort = match field.document {
        Some(_) => "entries",
        None if field.is_part() => "parts",
        None => "setting",
    };
    let marks = [
        (true, sort),
        (field.required, "needed to create"),
        (field.immutable, "cannot change"),
    ];
    let marks = Vec::from_iter(
        marks
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, words)| words),
    );
    [
        code(field.name),
        in_words(field.of_type()),
        marks.join(", "),
        field.about().to_owned(),
    ]
}

fn section(schema: &Schema) -> String {
    let place = match schema.location {
        Location::Global => "It is global.",
        Location::Regional => "It lives in one region.",
        Location::Registry => "It lives only in the registry.",
    };
    let life = match schema.life {
        Life::Collected => {
            "The registry collects one that it created, once that has been unused for the grace period."
        }
        Life::Kept => "The registry never collects it.",
        Life::WithDeclarer => "It goes with its publisher.",
        Life::Found => "The registry never makes or deletes it.",
        Life::WithLastEntry => "It goes with its last value.",
    };
    let outputs = schema
        .outputs
        .iter()
        .map(|(name, meaning)| [code(name), meaning.to_string()]);
    let heading = format!("{}`", schema.kind);
    let rules = RULES
        .split("\n## `")
        .find_map(|it| it.strip_prefix(&heading));
    format!(
        "## `{kind}`\n\n{} {place} {life}\n\n`name`: {}{}\n\n{}{}{}\n\n",
        schema.about,
        schema.named,
        if schema.names_ignore_case {
            " Case does not count."
        } else {
            ""
        },
        table(
            ["Field", "Type", "Is", "Meaning"],
            schema.declarable().map(field_row)
        ),
        table(["Output", "Meaning"], outputs),
        rules.expect("each kind has a section").trim(),
        kind = schema.kind
    )
}

pub fn page() -> String {
    let start = RULES.split("## `").next().unwrap_or_default();
    start.to_owned() + &String::from_iter(kinds::ALL.iter().map(|kind| section(kind.schema())))
}
