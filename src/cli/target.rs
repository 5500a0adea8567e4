//! How a command is told which resource is meant.

use anyhow::{Context, Result};
use ensured_client::wire::{DetailQuery, LookupQuery, ResourceDetail};
use uuid::Uuid;

use super::client::Client;

#[derive(clap::Args)]
pub struct Target {
    /// The kind, such as iam_role. KIND/NAME works too, and so does the id of a registered resource
    kind: String,
    /// The resource's name
    name: Option<String>,
    /// An account's name in the server's configuration
    #[arg(long)]
    account: Option<String>,
    /// For regional kinds
    #[arg(long)]
    region: Option<String>,
}

impl Target {
    pub fn of(typed: &str) -> Self {
        Self {
            kind: typed.to_owned(),
            name: None,
            account: None,
            region: None,
        }
    }

    pub async fn named(&self, client: &Client) -> Result<LookupQuery> {
        if self.kind.parse::<Uuid>().is_err() {
            return self.typed();
        }
        let resource = self.detail(client, false).await?.item.resource;
        Ok(LookupQuery {
            kind: resource.kind,
            name: resource.name,
            account: Some(resource.account),
            region: resource.region,
            ..Default::default()
        })
    }

    fn typed(&self) -> Result<LookupQuery> {
        let apart = self.name.as_deref().map(|name| (self.kind.as_str(), name));
        let (kind, name) = apart
            .or_else(|| self.kind.split_once('/'))
            .with_context(|| format!("give a kind and a name, as in `iam_role {}`", self.kind))?;
        Ok(LookupQuery {
            kind: kind.to_owned(),
            name: name.to_owned(),
            account: self.account.clone(),
            region: self.region.clone(),
            ..Default::default()
        })
    }

    pub async fn id(&self, client: &Client) -> Result<Uuid> {
        match self.kind.parse() {
            Ok(id) => Ok(id),
            Err(_) => registered_id(client, &self.typed()?).await,
        }
    }

    pub async fn detail(&self, client: &Client, refresh: bool) -> Result<ResourceDetail> {
        detail(client, self.id(client).await?, refresh).await
    }
}

pub async fn registered_id(client: &Client, named: &LookupQuery) -> Result<Uuid> {
    client
        .lookup(&LookupQuery {
            peek: true,
            ..named.clone()
        })
        .await?
        .resource
        .id
        .context("the registry gave no id")
}

pub async fn detail(client: &Client, id: Uuid, refresh: bool) -> Result<ResourceDetail> {
    Ok(client
        .resource(id, &DetailQuery { refresh })
        .await?
        .resource)
}
