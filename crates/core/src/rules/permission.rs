//! What a token needs in order to carry out a decision.

use super::decision::{Action, Decision};
use super::merge::Merged;
use crate::base::error::{Code, Result};
use crate::model::spec::Declaration;
use crate::records::access::Permission;
use crate::records::record::Snapshot;
use crate::records::request::{Job, Request};

/// Permissions follow the effect. A blueprint's grant is checked apart.
pub(super) fn needed_to(
    action: Action,
    snapshot: &Snapshot,
    request: &Request,
    merged: &Merged,
    takes_over: bool,
) -> Permission {
    let is_own_spec =
        |declaration: Option<&Declaration>| declaration.is_some_and(|it| it.blueprint.is_none());
    let adopts_as_user = action == Action::Adopt && request.declaration.is_none();
    // Ending a declaration can take a Deny away, so it needs what making it needed.
    let earlier = snapshot.declaration();
    let ends_own_spec = is_own_spec(earlier) && earlier != merged.declaration.as_ref();
    let speaks_as_owner = takes_over
        || (request.declaration.iter()).any(|it| !it.owners.is_empty() || !it.allow.is_empty());
    if is_own_spec(request.declaration.as_ref())
        || adopts_as_user
        || ends_own_spec
        || speaks_as_owner
    {
        Permission::Contribute
    } else {
        Permission::Use
    }
}

impl Decision {
    /// Refuses a caller whose permission or blueprints do not cover it.
    pub fn check_permission(&self, job: &Job) -> Result<()> {
        let (caller, request) = (&job.caller, &job.request);
        let verb = if self.takes_over {
            "take over".to_owned()
        } else {
            self.action.to_string()
        };
        let how = match (self.action, self.permission) {
            (Action::Join, Permission::Contribute) => " with a spec of its own",
            _ => "",
        };
        caller.require(
            self.permission,
            format_args!("{verb} {}{how}", request.identity),
        )?;
        match request.blueprint() {
            Some(name) if !caller.has_blueprint(name) => caller.require(
                Permission::Write,
                format_args!("use the blueprint `{name}`, which was not granted to it"),
            ),
            _ => Ok(()),
        }
    }
}

/// What a request does to a resource that is being deleted: it ends the deletion, then starts afresh.
pub fn check_may_recreate(job: &Job) -> Result<()> {
    let identity = &job.request.identity;
    if job.request.declaration.is_none() {
        return Err(Code::NotFound.because(format!(
            "{identity} is being deleted. Send a `spec` to create it again."
        )));
    }
    let needs = match job.request.blueprint() {
        Some(name) if job.caller.has_blueprint(name) => Permission::Use,
        Some(_) => Permission::Write,
        None => Permission::Contribute,
    };
    job.caller.require(needs, format_args!("create {identity}"))
}
