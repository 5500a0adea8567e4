//! From what a caller typed to a request that is checked as far as can be without the records.

use std::sync::Arc;

use super::Service;
use crate::config::probe::Target;
use ensured_aws::drivers;
use ensured_client::wire::EnsureBody;
use ensured_core::base::error::{Error, Result};
use ensured_core::base::{input, words};
use ensured_core::kinds;
use ensured_core::model::allow::Allow;
use ensured_core::model::identity;
use ensured_core::model::identity::{DEFAULT, Dependent, Identity};
use ensured_core::model::kind::Kind;
use ensured_core::model::probe::ReadyWhen;
use ensured_core::model::spec::{Declaration, OnRelease};
use ensured_core::records::access::Caller;
use ensured_core::records::repairs::Repairs;
use ensured_core::records::request::{Blueprint, Job, Request, check_source, read_version};
use ensured_core::rules::decide::check_request;

impl Service {
    pub(super) fn identify(
        &self,
        caller: &Caller,
        kind: &str,
        name: &str,
        account: Option<&str>,
        region: Option<&str>,
    ) -> Result<(&'static dyn Kind, Identity)> {
        let kind = kinds::find(kind)?;
        let account = account.map_or(DEFAULT.to_owned(), |account| account.trim().to_lowercase());
        let connection =
            self.connection(&account)
                .map_err(|unknown| match caller.grant.is_admin() {
                    true => Error::invalid(
                        "account",
                        words::unknown(
                            "account",
                            &account,
                            self.config.accounts.keys().map(String::as_str),
                        ),
                    ),
                    false => unknown,
                })?;
        Ok((
            kind,
            Identity::new(
                kind,
                &account,
                region.or(connection.default_region.as_deref()),
                name,
            )?,
        ))
    }

    pub(super) async fn intake(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        body: EnsureBody,
    ) -> Result<Job> {
        let (kind, identity) = self.identify(
            &caller,
            &body.kind,
            &body.name,
            body.account.as_deref(),
            body.region.as_deref(),
        )?;
        let dependent = Dependent::new(&body.consumer, body.via.as_deref())?;
        caller.require_consumer(dependent.consumer.as_str())?;
        caller.require_resource(&identity)?;
        if !self.config.accounts[&identity.account]
            .kinds
            .iter()
            .any(|allowed| allowed.schema().kind == identity.kind)
        {
            let why = format!(
                "{} is not among the `kinds` that the server allows in account `{}`.",
                identity.kind, identity.account
            );
            return Err(Error::invalid("kind", why));
        }
        if kind.schema().is_in_aws() {
            drivers::of(kind)?;
        }
        check_source(&body.source)?;
        let request = Request {
            declaration: self.declaration(kind, &identity, &body)?,
            holder: body
                .holder
                .map(|holder| identity::label("holder", &holder))
                .transpose()?,
            run: body
                .run
                .map(|run| identity::label("run", &run))
                .transpose()?,
            identity,
            dependent,
            take_over: body.take_over,
            refresh: body.refresh,
            repairs: body.repairs.as_deref().map(Repairs::read).transpose()?,
            source: body.source,
        };
        let account = self.account(kind, &request.identity.account).await?;
        kind.check_typed(&account, &body.spec)?;
        check_request(kind, &account, &request)?;
        Ok(Job {
            caller,
            request,
            kind,
            account,
        })
    }

    pub(super) fn blueprint(&self, name: &str) -> Result<&Blueprint> {
        let known = self.config.blueprints.keys().map(String::as_str);
        self.config
            .blueprints
            .get(name.trim())
            .ok_or_else(|| Error::invalid("blueprint", words::unknown("blueprint", name, known)))
    }

    fn declaration(
        &self,
        kind: &dyn Kind,
        identity: &Identity,
        body: &EnsureBody,
    ) -> Result<Option<Declaration>> {
        let own = self.specs.read(kind.schema(), body)?;
        let on_release = body
            .on_release
            .as_deref()
            .map(OnRelease::read)
            .transpose()?;
        let mut declaration = match &body.blueprint {
            None => own.map(|own| Declaration { on_release, ..own }),
            Some(_) if on_release.is_some() => {
                return Err(Error::invalid(
                    "on_release",
                    "cannot be set for a blueprint, whose parts are not the caller's own.",
                ));
            }
            Some(_) if own.is_some_and(|own| !own.spec.is_empty()) => {
                return Err(Error::invalid(
                    "blueprint",
                    "stands in for `spec` and `remove`; send one or the other.",
                ));
            }
            Some(name) => Some(
                self.blueprint(name)?
                    .declare_for(identity, body.spec_version)?,
            ),
        };
        let owners = identity::read_consumer_globs("owners", &body.owners)?;
        let allow = Allow::read_all(kind.schema(), &body.allow)?;
        if !owners.is_empty() || !allow.is_empty() {
            let member = if owners.is_empty() { "allow" } else { "owners" };
            if !kind.schema().is_in_aws() {
                return Err(Error::invalid(
                    member,
                    "is not for published values, which only their publisher changes.",
                ));
            }
            // It would replace all that the consumer declares.
            if declaration.is_none() && body.spec.is_null() {
                return Err(Error::invalid(
                    member,
                    "is a part of a declaration, so send the consumer's `spec` with it, or `{}` if it has none.",
                ));
            }
            let bare = || {
                Ok::<_, Error>(Declaration {
                    version: read_version(body.spec_version)?,
                    ..Default::default()
                })
            };
            declaration = Some(Declaration {
                owners,
                allow,
                ..declaration.map_or_else(bare, Ok)?
            });
        }
        if let Some(ready_when) = declaration
            .as_ref()
            .and_then(|declared| declared.spec.opinion("ready_when"))
        {
            self.probe_target(&input::typed(ready_when.value())?)?;
        }
        Ok(declaration)
    }

    pub fn probe_target(&self, ready_when: &ReadyWhen) -> Result<&Target> {
        let known = self.config.probes.keys().map(String::as_str);
        let why = match self.config.probes.get(&ready_when.probe) {
            Some(Target::Tcp { .. }) if ready_when.is_http() => {
                "a TCP probe takes no `path`, `status` or `json`.".to_owned()
            }
            Some(target) => return Ok(target),
            None => format!(
                "{} Probes are named in the server's configuration.",
                words::unknown("probe", &ready_when.probe, known)
            ),
        };
        Err(Error::invalid("spec.ready_when", why))
    }
}
