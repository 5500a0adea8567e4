//! `ensured bootstrap`: the Terraform for the service's own roles, their policies and the boundaries.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ensured_aws::{Connection, Lane, Session, rights};
use ensured_core::base::arn::{Arn, is_account_id};
use ensured_core::base::error::Error;
use ensured_core::model::account::Account;
use ensured_core::model::identity::DEFAULT;
use hcl::Expression;
use serde_json::{Value, json};

use super::output;
use crate::blocks::{Block, argument, reference};
use crate::config::file::{AccountConfig, Config};

const ROLE_NAME: &str = "ensured";
const BOUNDARY_NAME: &str = "ensured-boundary";

#[derive(clap::Args)]
pub struct Bootstrap {
    /// The server's configuration file
    #[arg(long, env = "ENSURED_CONFIG")]
    config: Option<PathBuf>,
    /// The role that the service is to run as [default: `ensured`, in the account of the boundary or of your credentials]
    #[arg(long)]
    role_arn: Option<String>,
    /// Who may assume it: a service such as pods.eks.amazonaws.com, an ARN or an account's id. Repeat it for several [default: its own account]
    #[arg(long)]
    trust: Vec<String>,
    /// Only this account, and not all
    #[arg(long)]
    account: Option<String>,
}

async fn own_role(config: &Config, typed: Option<String>) -> Result<String> {
    if let Some(typed) = typed {
        return Ok(typed.trim().to_owned());
    }
    let default = &config.accounts[DEFAULT];
    let boundary = default
        .guardrails
        .permissions_boundary
        .clone()
        .filter(|arn| !arn.contains(":aws:policy/"));
    let in_the_account = match boundary.filter(|_| default.role_arn.is_none()) {
        Some(boundary) => boundary,
        None => {
            let access = AccountConfig::default().access(Duration::from_secs(5));
            let connection =
                Arc::new(Connection::new(&Connection::base().await, DEFAULT, &access).await);
            let asked = Session::new(connection, None, Lane::alone(), None)
                .caller_arn()
                .await;
            asked
                .map_err(Error::from)
                .context("cannot tell the service's account; give --role-arn")?
        }
    };
    let account = Account::default()
        .reached_as(&in_the_account)
        .context("STS gave no ARN")?;
    Ok(account.arn("iam", None, &format!("role/{ROLE_NAME}")))
}

fn trusting(principals: &[String], external_id: Option<&str>) -> Result<Value> {
    let statements = principals
        .iter()
        .map(|principal| letting_in(principal.trim(), external_id));
    Ok(json!({"Version": "2012-10-17", "Statement": statements.collect::<Result<Vec<_>>>()?}))
}

fn letting_in(principal: &str, external_id: Option<&str>) -> Result<Value> {
    let principal_type = match principal {
        _ if principal.contains(['*', '?']) => {
            bail!("--trust must name one principal, with no wildcard")
        }
        _ if is_account_id(principal) || Arn::parse(principal).is_some() => "AWS",
        _ if principal.contains(".amazonaws.") => "Service",
        _ => bail!(
            "--trust must be a service such as ecs-tasks.amazonaws.com, an ARN or an account's id"
        ),
    };
    // EKS Pod Identity tags each session, and the tags go on to each role that it assumes.
    let statement = json!({"Principal": {principal_type: principal}, "Action": ["sts:AssumeRole", "sts:TagSession"]});
    let mut statement = rights::only_if(statement, "StringEquals", "sts:ExternalId", external_id);
    statement["Effect"] = "Allow".into();
    Ok(statement)
}

/// The blocks for one role.
struct Part<'a> {
    label: String,
    role_arn: &'a str,
    account: Account,
    blocks: Vec<Block>,
}

impl Part<'_> {
    fn resource(&self, resource_type: &str, suffix: &str) -> Block {
        Block::new(
            "resource",
            &[resource_type, &format!("{}{suffix}", self.label)],
        )
        .set("provider", reference(format!("aws.{}", self.label)))
    }

    fn add_provider(&mut self, region: Option<&str>) {
        let profile = format!("{}_profile", self.label);
        let about = format!(
            "The AWS profile of an administrator of {}. The default is the usual credentials.",
            self.account.id
        );
        let variable = Block::new("variable", &[&profile]).set("description", about);
        self.blocks.push(
            variable
                .set("type", reference("string"))
                .set("default", Expression::Null),
        );
        let provider = Block::new("provider", &["aws"])
            .set("alias", self.label.as_str())
            .set("profile", reference(format!("var.{profile}")))
            .set("allowed_account_ids", vec![self.account.id.as_str()]);
        self.blocks.push(provider.set_if_given("region", region));
    }

    fn add_role(
        &mut self,
        trust: &Value,
        after: Option<&str>,
        statements: Vec<Value>,
    ) -> Result<()> {
        let (path, name) = path_and_name(self.role_arn, "role")?;
        let role = self
            .resource("aws_iam_role", "")
            .set("name", name)
            .set("path", path)
            .set("assume_role_policy", argument(trust));
        // IAM refuses to trust a role that does not exist yet.
        let role = after.into_iter().fold(role, |role, own| {
            role.set("depends_on", vec![reference(format!("aws_iam_role.{own}"))])
        });
        self.blocks.push(role);
        for (document, number) in rights::policies(statements).iter().zip(1..) {
            let (label, suffix) = (&self.label, format!("_{number}"));
            let policy = self
                .resource("aws_iam_policy", &suffix)
                .set("name", format!("{name}-rights-{number}"));
            let attachment = self
                .resource("aws_iam_role_policy_attachment", &suffix)
                .set("role", reference(format!("aws_iam_role.{label}.name")))
                .set(
                    "policy_arn",
                    reference(format!("aws_iam_policy.{label}{suffix}.arn")),
                );
            self.blocks.extend([
                policy
                    .set("path", rights::OWN_PATH)
                    .set("policy", argument(document)),
                attachment,
            ]);
        }
        Ok(())
    }

    fn add_boundary(&mut self, name: &str) -> Result<()> {
        let arn = self.account.guardrails.permissions_boundary.clone().unwrap_or_else(|| {
            let arn = self.account.arn("iam", None, &format!("policy/{BOUNDARY_NAME}"));
            output::note(format!(
                "warning: account {name} requires no boundary, so the role printed for it can make administrators. Set \
                 accounts.{name}.guardrails.permissions_boundary = \"{arn}\", and run this again."
            ));
            arn
        });
        if !arn.contains(":aws:policy/") {
            let (path, name) = path_and_name(&arn, "policy")?;
            let policy = self
                .resource("aws_iam_policy", "_boundary")
                .set("name", name)
                .set("path", path);
            self.blocks
                .push(policy.set("policy", argument(&rights::boundary(&self.account))));
        }
        Ok(())
    }
}

fn path_and_name<'a>(arn: &'a str, resource_type: &str) -> Result<(&'a str, &'a str)> {
    let parsed = Arn::parse(arn).filter(|arn| is_account_id(arn.account));
    let split = parsed.and_then(|arn| {
        let name = arn.iam_name(resource_type)?;
        Some((
            arn.resource
                .strip_prefix(resource_type)?
                .strip_suffix(name)?,
            name,
        ))
    });
    split.with_context(|| format!("`{arn}` must be the ARN of a {resource_type}"))
}

pub async fn bootstrap(arguments: Bootstrap) -> Result<()> {
    let config = Config::load(arguments.config.as_deref())?;
    let only = arguments
        .account
        .as_deref()
        .map(|typed| config.account(typed))
        .transpose()?;
    let own = own_role(&config, arguments.role_arn).await?;
    path_and_name(&own, "role")?;
    let part = |label: String, role_arn, settings: &AccountConfig| {
        let account = settings
            .unreached()
            .reached_as(role_arn)
            .context("a role's ARN is no ARN")?;
        let mut part = Part {
            label,
            role_arn,
            account,
            blocks: Vec::new(),
        };
        part.add_provider(settings.region.as_deref());
        anyhow::Ok(part)
    };

    let mut parts = Vec::new();
    let is_asked = |name: &str| only.is_none_or(|(only, _)| only == name);
    if is_asked(DEFAULT) {
        let default = &config.accounts[DEFAULT];
        let mut service = part("service".into(), &own, default)?;
        // With a `role_arn` for `default` too, the service's own role only assumes others.
        let kinds = if default.role_arn.is_none() {
            &default.kinds[..]
        } else {
            &[]
        };
        let statements = rights::statements(&service.account, kinds, &config.roles_to_assume());
        let own_account = [service.account.id.clone()];
        let trust = trusting(
            if arguments.trust.is_empty() {
                &own_account
            } else {
                &arguments.trust
            },
            None,
        )?;
        service.add_role(&trust, None, statements)?;
        if default.role_arn.is_none() {
            service.add_boundary(DEFAULT)?;
        }
        parts.push(service);
    }
    for (name, settings) in config.accounts.iter().filter(|(name, _)| is_asked(name)) {
        let Some(role_arn) = &settings.role_arn else {
            continue;
        };
        let mut other = part(format!("account_{name}"), role_arn, settings)?;
        let trust = trusting(std::slice::from_ref(&own), settings.external_id.as_deref())?;
        let statements = rights::statements(&other.account, &settings.kinds, &[]);
        other.add_role(&trust, is_asked(DEFAULT).then_some("service"), statements)?;
        other.add_boundary(name)?;
        parts.push(other);
    }

    let source = Expression::from_iter([("source", "hashicorp/aws")]);
    let heading =
        Block::new("terraform", &[]).nest(Block::new("required_providers", &[]).set("aws", source));
    output::line(
        "# Printed by `ensured bootstrap`. Print and apply it again when the configuration file changes.",
    )?;
    let blocks = std::iter::once(heading).chain(parts.into_iter().flat_map(|part| part.blocks));
    blocks
        .into_iter()
        .try_for_each(|block| output::lines(format!("\n{block}")))
}
