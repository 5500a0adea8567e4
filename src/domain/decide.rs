//! The one decision function. A plan reports its result; an ensure carries it out.

use chrono::{DateTime, Utc};

use super::access::Permission;
use super::account::Account;
use super::error::{Code, Error};
use super::ledger::{Declaration, Disagreement, Ledger};
use super::record::{Action, Change, Dependency, Observation, Origin, Record, Status, Warning};
use super::request::Request;
use super::schema::{Life, Outputs, Rules, Schema, Subject};
use super::values::Values;
use super::{publish, steps};

const MAX_HOLDERS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub kind: &'a dyn Rules,
    pub account: &'a Account,
    pub record: Option<&'a Record>,
    /// The caller's own earlier record on the resource.
    pub dependency: Option<&'a Dependency>,
    /// `None` when the cloud has no such object.
    pub observation: Option<&'a Observation>,
    pub deletions_paused: bool,
    pub now: DateTime<Utc>,
}

#[derive(Debug)]
pub struct Decision {
    pub action: Action,
    /// Set when the cloud object must be made first, from `result`.
    pub creates: bool,
    /// Cloud writes on an object that exists, in a safe order.
    pub changes: Vec<Change>,
    /// What the object holds afterwards. Empty when nothing is written.
    pub result: Values,
    pub warnings: Vec<Warning>,
    pub status: Status,
    pub origin: Origin,
    /// Set when the record is to speak of the observed object from now on.
    pub binds_object: bool,
    pub takes_over: bool,
    /// Set when a part goes only because nobody declares it any more.
    pub drops_parts: bool,
    pub ledger: Ledger,
    pub dependency: Dependency,
    /// The least permission that may carry it out.
    pub needs: Permission,
}

/// The service adds the other consumers' names to the first two, as far as the caller may see them.
#[derive(Debug)]
pub enum Refusal {
    Disagreement(Box<Disagreement>),
    OtherPublisher,
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Situation<'_> {
    pub(super) fn schema(&self) -> &'static Schema {
        self.kind.schema()
    }

    pub(super) fn earlier(&self) -> Option<&Declaration> {
        self.dependency?.declaration.as_ref()
    }
}

impl Decision {
    pub fn writes(&self) -> bool {
        self.creates || !self.changes.is_empty()
    }

    pub fn published_outputs(&self) -> Outputs {
        self.result.get("outputs").as_object().cloned().unwrap_or_default()
    }

    /// The decision that changes nothing, which the rules then amend.
    fn unchanged(situation: &Situation) -> Self {
        Self {
            action: Action::None,
            creates: false,
            changes: Vec::new(),
            result: Values::default(),
            warnings: Vec::new(),
            status: Status::Ready,
            origin: situation.record.map_or(Origin::Created, |record| record.origin),
            binds_object: false,
            takes_over: false,
            drops_parts: false,
            ledger: situation.record.map(|record| record.ledger.clone()).unwrap_or_default(),
            dependency: situation.dependency.cloned().unwrap_or_default(),
            needs: Permission::Read,
        }
    }

    pub(super) fn warn(&mut self, code: &str, message: String) {
        self.warnings.push(Warning::new(code, message));
    }
}

/// The checks that need neither the records nor the cloud.
pub fn check_declaration(kind: &dyn Rules, account: &Account, request: &Request) -> Result<(), Error> {
    let Some(Declaration { values, .. }) = &request.declaration else { return Ok(()) };
    kind.check_limits(account, values)?;
    account.guardrails.check_tags(values)?;
    kind.guard(account, &request.identity.name, values, Subject::Declaration)
}

pub fn decide(situation: &Situation, request: &Request) -> Result<Decision, Refusal> {
    let mut decision = Decision::unchanged(situation);
    hold(situation, request, &mut decision)?;
    if situation.schema().life == Life::Published {
        publish::decide(situation, request, &mut decision)?;
    } else {
        check_immutable(situation, request)?;
        merge(situation, request, &mut decision)?;
        steps::decide(situation, request, &mut decision)?;
    }
    let joins = situation.dependency.is_none_or(|before| {
        (&before.declaration, &before.holders)
            != (&decision.dependency.declaration, &decision.dependency.holders)
    });
    if decision.action == Action::None && (joins || decision.takes_over) {
        decision.action = Action::Join;
    }
    decision.needs = decision.needs.max(permission_for(situation, request, &decision));
    Ok(decision)
}

/// Records the dependency and its holder, as a user until [`set_declaration`] says more.
fn hold(situation: &Situation, request: &Request, decision: &mut Decision) -> Result<(), Error> {
    if situation.dependency.is_none() {
        decision.ledger.users += 1;
    }
    let holders = &mut decision.dependency.holders;
    if let Some(holder) = request.holder.as_ref().filter(|holder| !holders.contains(holder)) {
        if holders.len() == MAX_HOLDERS {
            let why = format!(
                "this dependency has {MAX_HOLDERS} holders. Drop the stale ones with `ensured sync`."
            );
            return Err(Error::invalid("holder", why));
        }
        holders.push(holder.clone());
    }
    if !request.source.is_empty() {
        decision.dependency.source = request.source.clone();
    }
    Ok(())
}

pub(super) fn set_declaration(
    situation: &Situation,
    new: &Declaration,
    decision: &mut Decision,
) -> Result<(), Refusal> {
    let same = |key: &str, a: &_, b: &_| situation.schema().same(key, a, b, &situation.account.partition);
    decision.ledger.declare(situation.earlier(), new, same).map_err(Refusal::Disagreement)?;
    if decision.dependency.declaration.replace(new.clone()).is_none() {
        decision.ledger.users -= 1;
    }
    Ok(())
}

pub(super) fn repeats(situation: &Situation, new: &Declaration) -> bool {
    situation.earlier().is_some_and(|earlier| {
        (earlier.version, &earlier.blueprint) == (new.version, &new.blueprint)
            && earlier.values.same(&new.values, situation.schema(), &situation.account.partition)
    })
}

/// Runs before merging, so that two paths are reported as what they are and not as a disagreement.
fn check_immutable(situation: &Situation, request: &Request) -> Result<(), Error> {
    let (Some(new), Some(seen)) = (&request.declaration, situation.observation) else { return Ok(()) };
    if repeats(situation, new) {
        return Ok(());
    }
    let schema = situation.schema();
    let outranked = |key: &str| {
        let winner = situation.record.and_then(|record| record.ledger.winner(key));
        winner.is_some_and(|winner| winner.version > new.version && winner.wanted)
    };
    let fixed =
        new.values.iter().filter(|(key, _)| schema.has(key, |field| field.immutable) && !outranked(key));
    let mut changes = fixed.filter_map(|(key, entry)| {
        Change::towards(schema, key, entry, &seen.values, &situation.account.partition)
    });
    changes.next().map_or(Ok(()), |change| {
        let (field, from, to) =
            (&change.field, super::words::show(&change.from), super::words::show(&change.to));
        let why = format!(
            "`{field}` of {} is {from} and cannot become {to}: AWS would have to replace the resource. \
             Declare the present value, leave the field out, or choose another name.",
            request.identity
        );
        Err(Code::ImmutableField.because(why).with("field", field).with("differences", [&change]))
    })
}

fn merge(situation: &Situation, request: &Request, decision: &mut Decision) -> Result<(), Refusal> {
    // A plan may not know its holder, so one holder is taken to be its own.
    let has_other_holder = decision.dependency.holders.len() > 1;
    match (&request.declaration, situation.earlier()) {
        (None, Some(earlier)) if !has_other_holder => {
            decision.ledger.release(earlier, situation.now);
            decision.ledger.users += 1;
            decision.dependency.declaration = None;
        }
        (None, _) => {}
        (Some(new), Some(earlier)) if new.version < earlier.version => {
            let (dependent, sent, kept) = (&request.dependent, new.version, earlier.version);
            let message = format!(
                "{dependent} has already declared version {kept} of {}, so version {sent} is ignored. \
                 Upgrade this branch, or send a version above {kept} to go back.",
                request.identity
            );
            decision.warn("behind", message);
        }
        (Some(new), earlier) => {
            if !repeats(situation, new) {
                set_declaration(situation, new, decision)?;
                if earlier.is_some() && has_other_holder {
                    let message = format!(
                        "{} uses {} from more than one module, and this spec replaces the other's. \
                         Give each use its own `via`.",
                        request.dependent, request.identity
                    );
                    decision.warn("shared_via", message);
                }
            }
            warn_if_behind(situation, request, new, decision);
        }
    }
    Ok(())
}

fn warn_if_behind(situation: &Situation, request: &Request, new: &Declaration, decision: &mut Decision) {
    let mut leading = new.version;
    let mut overruled = Vec::new();
    for (key, entry) in new.values.iter() {
        if let Some(winner) = decision.ledger.winner(key).filter(|winner| winner.version > new.version) {
            leading = leading.max(winner.version);
            if !situation.schema().same(key, &entry.value, &winner.entry.value, &situation.account.partition)
            {
                overruled.push(entry.address.as_str());
            }
        }
    }
    if leading > new.version {
        let effect = if overruled.is_empty() {
            String::new()
        } else {
            format!(", and overrules {}", overruled.join(", "))
        };
        let message = format!(
            "Version {leading} of {} is in force{effect}. This request is at version {}; upgrade when you can.",
            request.identity, new.version
        );
        decision.warn("behind", message);
    }
}

/// Permissions follow the effect. A blueprint's grant is the service's to check.
fn permission_for(situation: &Situation, request: &Request, decision: &Decision) -> Permission {
    let is_own_spec = |declaration: Option<&Declaration>| declaration.is_some_and(|d| d.blueprint.is_none());
    let adopts_as_user = decision.action == Action::Adopt && request.declaration.is_none();
    if decision.takes_over {
        Permission::TakeOver
    } else if decision.action == Action::None {
        Permission::Read
    } else if is_own_spec(request.declaration.as_ref()) || adopts_as_user {
        Permission::Write
    } else if is_own_spec(situation.earlier())
        && situation.earlier() != decision.dependency.declaration.as_ref()
    {
        // Ending a declaration can take a Deny away, so it needs what making it needed.
        Permission::Write
    } else {
        Permission::Use
    }
}
