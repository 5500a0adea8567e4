//! From an account's name to credentials that are known to reach the right AWS account.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;

use super::Service;
use crate::config::file::{AccountConfig, Config};
use ensured_aws::Connection;
use ensured_aws::Session;
use ensured_aws::{Fence, Lane};
use ensured_client::wire::AccountItem;
use ensured_core::base::arn::Arn;
use ensured_core::base::error::{Code, Error, Result};
use ensured_core::base::words;
use ensured_core::kinds;
use ensured_core::model::account::Account;
use ensured_core::model::identity::Identity;
use ensured_core::model::kind::Kind;
use ensured_core::model::kind::Reference;
use ensured_core::records::record::Record;

/// Credentials can be swapped under a running service, so the check is repeated.
const VERIFY_EVERY: Duration = Duration::from_secs(300);
const VERIFY_DEADLINE: Duration = Duration::from_secs(1);

pub struct Accounts {
    connections: BTreeMap<String, Arc<Connection>>,
    verified: Cache<String, Arc<Account>>,
}

impl Accounts {
    pub async fn new(config: &Config, retry_for: Duration) -> Self {
        let base = Connection::base().await;
        let mut connections = BTreeMap::new();
        for (name, account) in &config.accounts {
            let access = account.access(retry_for);
            connections.insert(
                name.clone(),
                Arc::new(Connection::new(&base, name, &access).await),
            );
        }
        Self {
            connections,
            verified: Cache::builder().time_to_live(VERIFY_EVERY).build(),
        }
    }
}

fn mismatch(account: &str, real_id: &str, stored_name: &str, stored_id: &str) -> Error {
    Code::AccountMismatch.because(format!(
        "The credentials of account `{account}` reach AWS account {real_id}, but the registry holds resources of \
         `{stored_name}` in {stored_id}. One name must stand for one AWS account: correct the credentials or ENSURED_CONFIG."
    ))
}

/// Refuses to treat a resource as if it lived in another AWS account than it does.
/// Work on the records alone has no account.
pub(super) fn check_home(record: &Record, account: &Account) -> Result<()> {
    let name = &record.identity.account;
    match &record.aws_id {
        Some(stored) if *stored != account.id && !account.id.is_empty() => {
            Err(mismatch(name, &account.id, name, stored))
        }
        _ => Ok(()),
    }
}

impl Service {
    pub(super) fn connection(&self, account: &str) -> Result<&Arc<Connection>> {
        let found = self.accounts.connections.get(account);
        found.ok_or_else(|| {
            Error::invalid(
                "account",
                format!(
                    "`{}` is not in the server's configuration.",
                    words::shorten(account, 80)
                ),
            )
        })
    }

    /// `callers` has the identity that the service last had in each account.
    fn account_of(
        &self,
        name: &str,
        caller_arn: &str,
        callers: &BTreeMap<String, String>,
    ) -> Result<Arc<Account>> {
        let arns = (self.config.accounts.iter())
            .filter_map(|(name, account)| account.role_arn.as_ref().or(callers.get(name)));
        let account = Account {
            fellow_ids: arns
                .filter_map(|arn| Some(Arn::parse(arn)?.account.to_owned()))
                .collect(),
            ..self.config.accounts[name].unreached()
        };
        account.reached_as(caller_arn).map(Arc::new).ok_or_else(|| {
            Code::CloudRefused.because(format!("STS gave `{caller_arn}`, which is no ARN."))
        })
    }

    /// The account as AWS confirms it. No cloud call is made without this.
    pub async fn verified_account(&self, name: &str) -> Result<Arc<Account>> {
        let connection = self.connection(name)?;
        let verify = async {
            let caller_arn = Session::new(connection.clone(), None, Lane::alone(), None)
                .caller_arn()
                .await?;
            let mut callers = self.store.callers().await?;
            // No role names the account of the service's own credentials.
            let is_unknown = |(other, account): &(&String, &AccountConfig)| {
                *other != name && account.role_arn.is_none() && !callers.contains_key(*other)
            };
            if let Some((home, _)) = self.config.accounts.iter().find(is_unknown) {
                let session =
                    Session::new(self.connection(home)?.clone(), None, Lane::alone(), None);
                callers.extend(session.caller_arn().await.map(|arn| (home.clone(), arn)));
            }
            let account = self.account_of(name, &caller_arn, &callers)?;
            if let Some((stored_name, stored_id)) =
                self.store.contradiction(name, &account.id).await?
            {
                return Err(mismatch(name, &account.id, &stored_name, &stored_id));
            }
            self.store.remember_caller(name, &caller_arn).await?;
            Ok(account)
        };
        self.accounts
            .verified
            .try_get_with_by_ref(name, Box::pin(verify))
            .await
            .map_err(Arc::unwrap_or_clone)
    }

    /// The account for deciding: as last confirmed, if AWS does not answer now.
    pub(super) async fn account(
        self: &Arc<Self>,
        kind: &dyn Kind,
        name: &str,
    ) -> Result<Arc<Account>> {
        if !kind.schema().is_in_aws() {
            return Ok(Arc::default());
        }
        if let Some(account) = self.accounts.verified.get(name).await {
            return Ok(account);
        }
        self.connection(name)?;
        let callers = self.store.callers().await?;
        let Some(caller_arn) = callers.get(name) else {
            return self.verified_account(name).await;
        };
        let (service, owned) = (self.clone(), name.to_owned());
        let verifying = tokio::spawn(async move { service.verified_account(&owned).await });
        match tokio::time::timeout(VERIFY_DEADLINE, verifying).await {
            Ok(Ok(Ok(account))) => Ok(account),
            Ok(Ok(Err(error))) if error.code == Code::AccountMismatch => Err(error),
            _ => self.account_of(name, caller_arn, &callers),
        }
    }

    /// A session for one resource. Writes need the claim's fence.
    pub(super) async fn aws(
        &self,
        identity: &Identity,
        expected: &Account,
        lane: Lane,
        fence: Option<Fence>,
    ) -> Result<Session> {
        let name = &identity.account;
        let account = self.verified_account(name).await?;
        if account.id != expected.id {
            return Err(mismatch(name, &account.id, name, &expected.id));
        }
        Ok(Session::new(
            self.connection(name)?.clone(),
            identity.region.clone(),
            lane,
            fence,
        ))
    }

    pub async fn accounts(&self) -> Result<Vec<AccountItem>> {
        let callers = self.store.callers().await?;
        let item = |(name, connection): (&String, &Arc<Connection>)| AccountItem {
            name: name.clone(),
            aws_id: callers
                .get(name)
                .and_then(|arn| Arn::parse(arn))
                .map(|arn| arn.account.to_owned()),
            region: connection.default_region.clone(),
        };
        Ok(self.accounts.connections.iter().map(item).collect())
    }

    /// The identities of what a spec names, as far as it lies in configured accounts.
    pub(super) async fn resolve(
        &self,
        from: &Identity,
        home_id: &str,
        references: Vec<Reference>,
    ) -> Result<Vec<Identity>> {
        let is_home =
            |id: &Option<String>| id.as_ref().is_none_or(|id| id == home_id || id == "aws");
        let others = match references
            .iter()
            .all(|reference| is_home(&reference.account_id))
        {
            true => Vec::new(),
            false => self.accounts().await?,
        };
        let resolve = |reference: Reference| {
            let account = match &reference.account_id {
                Some(id) if id != home_id => {
                    &others
                        .iter()
                        .find(|other| other.aws_id.as_ref() == Some(id))?
                        .name
                }
                _ => &from.account,
            };
            Identity::new(
                kinds::find(reference.kind).ok()?,
                account,
                from.region.as_deref(),
                &reference.name,
            )
            .ok()
        };
        Ok(references
            .into_iter()
            .filter_map(resolve)
            .filter(|identity| identity.key != from.key)
            .collect())
    }
}
