//! Tokens, deletion, and the operator's other commands.

use anyhow::{Context, Result};
use serde_json::json;
use uuid::Uuid;

use super::Nothing;
use super::client::Client;
use super::output::{self, line, table};
use super::state::read_input;
use super::target::Target;
use ensured_client::wire::{self, IssuedToken, RecoverBody, Recovered, TokenItem};
use ensured_core::base::input;

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    target: Target,
    /// Drop only the record, and leave the cloud object
    #[arg(long)]
    forget: bool,
}

#[derive(clap::Args)]
pub struct Token {
    #[command(subcommand)]
    command: TokenCommand,
}

#[derive(clap::Subcommand)]
enum TokenCommand {
    /// Create a token, and print it this once
    Create(NewToken),
    /// List tokens, without their secrets
    List,
    /// Revoke a token
    Revoke {
        /// Its id, or its name if only one live token has it
        token: String,
    },
    /// Exchange the OIDC token on standard input for a short-lived one
    Exchange,
}

#[derive(clap::Args, serde::Serialize)]
struct NewToken {
    /// Shown in the history
    name: String,
    /// read, use, contribute, write, take_over or admin
    #[arg(long, alias = "permission", required = true, value_delimiter = ',')]
    permissions: Vec<String>,
    /// Globs such as 'prod/*'. Required for all but admin
    #[arg(long, alias = "consumer", value_delimiter = ',')]
    consumers: Vec<String>,
    /// Globs such as 'iam_role/app-*' or 'staging:*'. Required for all but admin
    #[arg(long, alias = "resource", value_delimiter = ',')]
    resources: Vec<String>,
    /// Globs for the blueprints that it may ask for
    #[arg(long, alias = "blueprint", value_delimiter = ',')]
    blueprints: Vec<String>,
    /// Such as 30d
    #[arg(long)]
    expires_in: Option<String>,
}

#[derive(clap::Args)]
pub struct Deletions {
    /// What to do
    #[arg(value_parser = ["status", "pause", "resume"], default_value = "status")]
    change: String,
}

#[derive(clap::Args)]
pub struct Recover {
    /// The default is every account
    #[arg(long)]
    account: Option<String>,
    /// Where to look for regional kinds. The default is each account's region
    #[arg(long = "region", value_delimiter = ',')]
    regions: Vec<String>,
    /// Only list what would be recovered
    #[arg(long)]
    dry_run: bool,
}

pub async fn delete(client: &Client, delete: Delete) -> Result<()> {
    let id = delete.target.id(client).await?;
    let query = wire::DeleteQuery {
        forget: delete.forget,
    };
    client.show(&client.delete(id, &query).await?, |deleted| {
        line(&deleted.summary)
    })
}

pub async fn report(client: &Client, _: Nothing) -> Result<()> {
    let link = client.sign_in_link().await?;
    let url = format!("{}{}", client.url, link.path);
    client.show(&json!({"url": url}), |_| line(&url))
}

pub async fn token(client: &Client, Token { command }: Token) -> Result<()> {
    let print_secret = |issued: IssuedToken| client.show(&issued, |issued| line(&issued.token));
    match command {
        TokenCommand::Create(new) => {
            let issued = client.create_token(&input::typed(json!(new))?).await?;
            output::note(format!(
                "Created the token {} ({}). It is not shown again.",
                issued.name, issued.id
            ));
            print_secret(issued)
        }
        TokenCommand::Exchange => {
            let oidc_token = String::from_utf8(read_input("-".as_ref())?)?;
            let mut exchanging = ensured_client::Client::clone(client);
            exchanging.token = Some(oidc_token.trim().into());
            print_secret(exchanging.exchange_token().await?)
        }
        TokenCommand::List => {
            let header = [
                "ID",
                "NAME",
                "PERMISSION",
                "CONSUMERS",
                "RESOURCES",
                "BLUEPRINTS",
                "EXPIRES",
                "REVOKED",
            ];
            client.show(&client.tokens().await?, |all: &Vec<_>| {
                table(header, all.iter().map(token_row), "There are no tokens.")
            })
        }
        TokenCommand::Revoke { token } => {
            let revoked = client.revoke_token(token_id(client, &token).await?).await?;
            client.show(&revoked, |revoked| {
                line(format!("revoked the token {}", revoked.name))
            })
        }
    }
}

fn token_row(token: &TokenItem) -> [String; 8] {
    let permissions = token.permissions.iter().map(ToString::to_string).collect();
    let [consumers, resources, blueprints] =
        [&token.consumers, &token.resources, &token.blueprints].map(|globs| globs.join(", "));
    let [expires, revoked] =
        [token.expires_at, token.revoked_at].map(|at| at.map(output::time).unwrap_or_default());
    [
        token.id.to_string(),
        token.name.clone(),
        permissions,
        consumers,
        resources,
        blueprints,
        expires,
        revoked,
    ]
}

async fn token_id(client: &Client, typed: &str) -> Result<Uuid> {
    if let Ok(id) = typed.parse() {
        return Ok(id);
    }
    let mut named: Vec<TokenItem> = client.tokens().await?;
    named.retain(|token| token.name == typed && token.revoked_at.is_none());
    // Not quoted back, as it may be the secret itself.
    let only = named.first().filter(|_| named.len() == 1);
    only.map(|token| token.id).with_context(|| {
        format!(
            "{} live tokens have that name. Give an id from `ensured token list`",
            named.len()
        )
    })
}

pub async fn deletions(client: &Client, Deletions { change }: Deletions) -> Result<()> {
    let state: wire::Deletions = match change.as_str() {
        "status" => client.deletions().await?,
        change => {
            client
                .set_deletions(&wire::Deletions {
                    paused: change == "pause",
                })
                .await?
        }
    };
    let paused = "Deletions are paused. Once every consumer has applied again, run `ensured deletions resume`.";
    client.show(&state, |state| {
        line(if state.paused {
            paused
        } else {
            "Deletions are allowed."
        })
    })
}

pub async fn recover(client: &Client, recover: Recover) -> Result<()> {
    let accounts = match recover.account {
        Some(account) => vec![account],
        None => client
            .accounts()
            .await?
            .into_iter()
            .map(|account| account.name)
            .collect(),
    };
    let mut all = Recovered {
        dry_run: recover.dry_run,
        resources: Vec::new(),
        warnings: Vec::new(),
    };
    for account in accounts {
        output::note(format!("looking for tagged resources in account {account}"));
        let body = RecoverBody {
            account: Some(account),
            regions: recover.regions.clone(),
            dry_run: recover.dry_run,
        };
        let recovered = client.recover(&body).await?;
        recovered
            .warnings
            .iter()
            .for_each(|warning| output::note(format!("warning: {}", warning.message)));
        all.resources.extend(recovered.resources);
        all.warnings.extend(recovered.warnings);
    }
    let rows = all.resources.iter().map(|resource| {
        [
            resource.kind.clone(),
            resource.name.clone(),
            resource.place(),
        ]
    });
    client.show(&all, |_| {
        table(
            ["KIND", "NAME", "WHERE"],
            rows,
            "Nothing needed recovering.",
        )
    })?;
    output::note(if all.dry_run {
        "Nothing was changed."
    } else {
        "Deletions are paused until `ensured deletions resume`."
    });
    Ok(())
}

pub async fn reconcile(client: &Client, _: Nothing) -> Result<()> {
    let done = client.reconcile().await?;
    client.show(&done, |done| {
        line(format!(
            "tended {} and compared {} with the cloud",
            done.tended, done.observed
        ))
    })
}
