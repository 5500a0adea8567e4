//! Refusals that name other consumers, as far as the caller may see them.

use ensured_core::base::error::{Code, Error, Result};
use ensured_core::base::words;
use ensured_core::model::documents;
use ensured_core::model::identity::Dependent;
use ensured_core::records::access::{Caller, Permission};
use ensured_core::records::ledger::Disagreement;
use ensured_core::records::record::{Record, Snapshot};
use ensured_core::records::request::Job;
use ensured_core::rules::merge::Conflict;
use uuid::Uuid;

use super::Service;

const MOST_NAMED: usize = 10;

impl Service {
    pub(super) async fn explain_conflict(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        conflict: Conflict,
    ) -> Result<Error> {
        let id = snapshot
            .record
            .as_ref()
            .map(|record| record.id)
            .unwrap_or_default();
        let field = match &conflict {
            Conflict::Clash(clash) => Some(clash.other.key.to_string()),
            Conflict::Disagreement(disagreement) => Some(disagreement.key.to_string()),
            Conflict::OtherDeclarer => Some("outputs".to_owned()),
            Conflict::Oversize(_) => None,
        };
        let error = match conflict {
            Conflict::Clash(clash) => self.clash(job, id, *clash).await,
            Conflict::Oversize(oversize) => self.oversize(job, id, *oversize).await,
            Conflict::OtherDeclarer => self.other_declarer(job, id).await,
            Conflict::Disagreement(disagreement) => self.disagreement(job, id, *disagreement).await,
        };
        self.with_contacts(error?, id, field.as_deref(), Some(&job.request.dependent))
            .await
    }

    async fn with_contacts(
        &self,
        mut error: Error,
        id: Uuid,
        field: Option<&str>,
        except: Option<&Dependent>,
    ) -> Result<Error> {
        let contacts = self
            .store
            .contacts(id, field, except.map(|own| &own.consumer), Some(20))
            .await?;
        if contacts.is_empty() {
            return Ok(error);
        }
        error.detail += &format!(" Contact: {}", contacts.join(", "));
        Ok(error.with("contacts", contacts))
    }

    async fn other_declarer(&self, job: &Job, id: Uuid) -> Result<Error> {
        let publisher = self.store.only_declarer(id).await?;
        let publisher = publisher.filter(|publisher| job.caller.grant.covers_consumer(publisher));
        let why = format!(
            "{} is published by {}. Choose another name, or set `take_over` to become its publisher, which may need approval.",
            job.request.identity,
            publisher
                .as_deref()
                .unwrap_or("a consumer outside this token's scope")
        );
        Ok(Code::SpecConflict
            .because(why)
            .with("field", "outputs")
            .with("consumers", publisher.as_slice()))
    }

    async fn disagreement(&self, job: &Job, id: Uuid, disagreement: Disagreement) -> Result<Error> {
        let Disagreement {
            key,
            difference,
            rank,
            declarers,
            winning_version,
            ..
        } = disagreement;
        let (identity, dependent) = (&job.request.identity, &job.request.dependent);
        let names = self
            .store
            .declarers(id, &[(&key, rank)], Some(dependent), &job.caller.grant)
            .await?
            .concat();
        let cure = match documents::holding(job.kind.schema(), &key) {
            Some(entries) if entries.named_by.is_some() => {
                "AWS has one of these, under any key. Make them agree,".to_owned()
            }
            Some(entries) if entries.name == difference.field.field() => {
                "Choose another key, make them agree,".to_owned()
            }
            Some(entries) if entries.is_policy() => format!(
                "To add to it, put your statements in `{}` and leave the field out. Or make them agree,",
                entries.name
            ),
            _ => "Make them agree, leave the field out,".to_owned(),
        };
        let others = match declarers {
            0 => "a declarer that has left".to_owned(),
            _ => format!(
                "{} ({})",
                words::count(declarers, "other declarer"),
                words::some_of(&names, declarers)
            ),
        };
        let cure = match (winning_version, job.request.blueprint()) {
            (_, Some(_)) => "A blueprint changes only in the server's configuration, so ask them or an operator.".to_owned(),
            (None, _) => format!("{cure} or ask an owner to change it, as an owner's value wins at any version."),
            (Some(version), _) if job.caller.grant.permission >= Permission::Write => {
                format!("{cure} or set spec_version to {version} to make this value win for all.")
            }
            (Some(version), _) => format!("{cure} or set spec_version to {version}, which may need approval."),
        };
        let why = format!(
            "{dependent} disagrees with {others} about `{}` of {identity} at spec_version {}: \
             it is {} here and {} there. {cure}",
            difference.field,
            rank.version(),
            words::show(&difference.to),
            words::show(&difference.from),
        );
        Ok(Code::SpecConflict
            .because(why)
            .with("field", &difference.field)
            .with("differences", [&difference])
            .with("consumers", names)
            .with("winning_version", winning_version))
    }

    /// Why the resource cannot be deleted, or why `leaving` cannot take it along.
    pub(super) async fn explain_in_use(
        &self,
        caller: &Caller,
        record: &Record,
        leaving: Option<&Dependent>,
    ) -> Result<Error> {
        let identity = &record.identity;
        let except = leaving.map(|dependent| &dependent.consumer);
        let consumers = self
            .store
            .consumers_of(&[record.id], except, &caller.grant, MOST_NAMED as i64)
            .await?;
        if leaving.is_some() {
            let names = match consumers.total {
                0 => "its publisher, under another `via`".into(),
                total => words::some_of(&consumers.names, total),
            };
            let why = format!(
                "{identity} is still used by {names}. Destroy or release those first; \
                 `ensured order --destroy` gives the order."
            );
            let error = Code::InUse.because(why).with("dependents", consumers.names);
            return self.with_contacts(error, record.id, None, leaving).await;
        }
        let referrers = self.store.referrers(&identity.key).await?;
        let visible = referrers
            .iter()
            .filter(|referrer| caller.grant.covers(referrer));
        let names = consumers
            .names
            .into_iter()
            .chain(visible.map(ToString::to_string));
        let names: Vec<String> = names.take(MOST_NAMED).collect();
        let total = consumers.total + referrers.len();
        let why = format!(
            "{identity} has {}: {}. Release them first, by `terraform destroy` or `ensured release`.",
            words::count(total, "dependent"),
            words::some_of(&names, total)
        );
        let error = Code::InUse
            .because(why)
            .with("dependents", names)
            .with("dependent_count", total);
        self.with_contacts(error, record.id, None, None).await
    }
}
