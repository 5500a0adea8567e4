//! The command line. All but a few commands reach the service over HTTP.

mod access;
mod admin;
mod apply;
mod approvals;
#[cfg(feature = "server")]
mod audit;
#[cfg(feature = "server")]
mod backup;
#[cfg(feature = "server")]
mod bootstrap;
mod check;
mod client;
mod consume;
#[cfg(feature = "server")]
mod database;
#[cfg(feature = "server")]
mod doctor;
mod export;
mod findings;
mod import;
mod incident;
mod inspect;
#[cfg(feature = "server")]
mod local;
mod login;
mod output;
mod provider;
mod state;
mod sync;
mod target;
mod tidy;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[cfg(feature = "server")]
use crate::config::settings::Settings;
use client::{Client, Connection, Exit};

#[derive(Parser)]
#[command(name = "ensured", version, about, max_term_width = 110)]
#[command(
    after_help = "Client commands read their token from ENSURED_TOKEN.\n\n\
    Exit codes: 0 done, 1 error, 2 work to do (plan --detailed-exitcode), 3 not found or not ready,\n\
    4 conflict or in use, 5 not allowed, 6 registry or AWS unavailable."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the registry
    #[cfg(feature = "server")]
    Serve(Settings),
    #[command(flatten)]
    Remote(Box<Remote>),
    /// Check the configuration file
    #[cfg(feature = "server")]
    #[command(subcommand)]
    Config(local::ConfigCommand),
    /// Print the Terraform for the service's own roles, their policies and the boundaries
    #[cfg(feature = "server")]
    Bootstrap(bootstrap::Bootstrap),
    /// Check the database, the credentials, the rights and the guardrails, and give the cure for each failure
    #[cfg(feature = "server")]
    Doctor(doctor::Doctor),
    /// Print the least-privilege IAM policy for the service's own identity
    #[cfg(feature = "server")]
    IamPolicy(local::IamPolicy),
    /// Dump the registry's database to a file
    #[cfg(feature = "server")]
    Backup(backup::Backup),
    /// Load a dump into an empty database or a new data folder
    #[cfg(feature = "server")]
    Restore(backup::Backup),
    /// Check that the database's counters agree with its rows
    #[cfg(feature = "server")]
    Audit(audit::Audit),
    /// Install the Terraform provider, or package it for a network mirror
    #[command(subcommand)]
    Provider(provider::Provider),
    #[command(skip)]
    Plugin,
    /// Write the Terraform modules into a folder
    Modules {
        /// It is made if it is not there
        folder: std::path::PathBuf,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Args)]
struct With<T: clap::Args> {
    #[command(flatten)]
    arguments: T,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
struct Nothing {}

/// Declares the commands that call the registry, each with the function that runs it.
macro_rules! remote_commands {
    ($($(#[$about:meta])* $name:ident($arguments:ty) => $run:path,)+) => {
        #[derive(Subcommand)]
        enum Remote { $($(#[$about])* $name(With<$arguments>),)+ }

        impl Remote {
            async fn run(self) -> anyhow::Result<()> {
                match self { $(Self::$name(with) => $run(&Client::new(with.connection)?, with.arguments).await,)+ }
            }
        }
    };
}

remote_commands! {
    /// Apply this folder's configuration in stages, even if a provider is configured from a resource in it
    Apply(apply::Apply) => apply::apply,
    /// Say what an ensure would do
    Plan(consume::Plan) => consume::plan,
    /// Read or create a resource, and record the dependency
    Ensure(consume::Ensure) => consume::ensure,
    /// End a dependency
    Release(consume::Release) => consume::release,
    /// Print a resource's outputs
    Lookup(consume::Lookup) => consume::lookup,
    /// Wait until a resource is ready, then print its outputs
    Wait(consume::Wait) => consume::wait,
    /// List resources
    List(inspect::List) => inspect::list,
    /// Show a resource's spec, who declared it, and its drift
    Show(inspect::Show) => inspect::show,
    /// List who depends on a resource
    WhoUses(target::Target) => inspect::who_uses,
    /// List who can reach a resource, who declared that, and who consented
    Access(target::Target) => access::access,
    /// List what a consumer depends on
    Needs(inspect::Needs) => inspect::needs,
    /// Print the dependency graph
    Graph(inspect::Graph) => inspect::graph,
    /// Print the waves in which consumers can be applied
    Order(inspect::Order) => inspect::order,
    /// List what needs a person, the most urgent first
    Findings(findings::Findings) => findings::findings,
    /// Show who did what, newest first
    Events(inspect::Events) => inspect::events,
    /// Sign in through a browser, and print a short-lived token for ENSURED_TOKEN
    Login(Nothing) => login::login,
    /// Print a link that signs in to the report once
    Report(Nothing) => admin::report,
    /// Delete a resource that nothing depends on
    Delete(admin::Delete) => admin::delete,
    /// Make a consumer's recorded dependencies match its Terraform state
    Sync(sync::Sync) => sync::sync,
    /// Take the parts that nobody declares any more off a resource now
    Prune(tidy::Prune) => tidy::prune,
    /// Put back everything that is in force on a resource, whoever declares it
    Repair(tidy::Repair) => tidy::repair,
    /// List the requests that wait for consent, each with its review
    Approvals(approvals::Approvals) => approvals::list,
    /// Consent to a request
    Approve(approvals::Decide) => approvals::approve,
    /// Refuse a request, or end an approval
    Deny(approvals::Decide) => approvals::deny,
    /// Take a part off a resource at once. It then needs consent to return
    Revoke(incident::Revoke) => incident::revoke,
    /// Stop every write of the registry to a resource, but a revocation
    Freeze(incident::Freeze) => incident::freeze,
    /// End a freeze
    Thaw(target::Target) => incident::thaw,
    /// Rename a consumer, or retire those that are gone
    Consumers(tidy::Consumers) => tidy::consumers,
    /// Find what existing states share, adopt it, and print the blocks to switch over
    Import(import::Import) => import::import,
    /// Fail if a Terraform plan would delete or replace what other consumers depend on
    Check(check::Check) => check::check,
    /// Print the blocks that hand a resource back to plain Terraform
    Export(export::Export) => export::export,
    /// Create, list, revoke and exchange tokens
    Token(admin::Token) => admin::token,
    /// Show, pause or resume deletions from the cloud
    Deletions(admin::Deletions) => admin::deletions,
    /// Rebuild ownership from the ensured:id tags after the database was lost
    Recover(admin::Recover) => admin::recover,
    /// Run the reconciler now
    Reconcile(Nothing) => admin::reconcile,
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            #[cfg(feature = "server")]
            Self::Serve(settings) => crate::server::serve(settings).await,
            Self::Remote(remote) => Box::pin(remote.run()).await,
            #[cfg(feature = "server")]
            Self::Config(command) => local::config(command),
            #[cfg(feature = "server")]
            Self::Bootstrap(arguments) => bootstrap::bootstrap(arguments).await,
            #[cfg(feature = "server")]
            Self::Doctor(arguments) => Box::pin(doctor::doctor(arguments)).await,
            #[cfg(feature = "server")]
            Self::IamPolicy(arguments) => local::iam_policy(arguments),
            #[cfg(feature = "server")]
            Self::Backup(arguments) => backup::backup(arguments).await,
            #[cfg(feature = "server")]
            Self::Restore(arguments) => backup::restore(arguments).await,
            #[cfg(feature = "server")]
            Self::Audit(arguments) => audit::audit(arguments).await,
            Self::Provider(command) => provider::provider(command),
            Self::Plugin => provider::serve().await,
            Self::Modules { folder } => crate::modules::write(&folder),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut description(), "ensured", &mut script);
                output::raw(&script)
            }
        }
    }
}

pub fn description() -> clap::Command {
    Cli::command()
}

/// Runs the command in the process's arguments.
#[tokio::main]
pub async fn run() -> ExitCode {
    let parsed = match ensured_provider::is_launched() {
        true => Ok(Cli {
            command: Command::Plugin,
        }),
        false => Cli::try_parse(),
    };
    let cli = match parsed {
        Ok(cli) => cli,
        // clap would exit with 2, which here means "there is work to do".
        Err(usage) => {
            return ExitCode::from(u8::from(usage.print().is_err() || usage.use_stderr()));
        }
    };
    let Err(error) = cli.command.run().await else {
        return ExitCode::SUCCESS;
    };
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let code = Exit::code_of(&error);
    if code != Exit::WORK_TO_DO {
        output::note(format!("error: {error:#}"));
    }
    ExitCode::from(code)
}
