//! Several blocks that hold one dependency. What they declare adds up, and what they dispute is refused.
//!
//! A new holder may be a second block, or the first under a new address. Only later requests tell which, so
//! nothing here may rest on the order in which Terraform creates the one and destroys the other.

use crate::base::error::{Code, Error, Result};
use crate::base::warning::{Warning, WarningCode};
use crate::base::words;
use crate::model::address;
use crate::model::schema::Schema;
use crate::model::spec::Declaration;
use crate::policy;
use crate::records::record::{Dependency, Snapshot};
use crate::records::request::Request;
use crate::records::shares::Share;

/// In the plan of a block that has no id yet.
pub const NEW_HOLDER: &str = "(new)";
pub(super) const MAX_HOLDERS: usize = 1000;

/// What a request makes of its dependency.
pub(super) struct Held {
    /// With the request's holder, and still with the old declaration.
    pub dependency: Dependency,
    pub sum: Sum,
    pub warnings: Vec<Warning>,
    /// Refuses the ensure and not the plan, as the same apply may make the other block agree.
    pub dispute: Option<Error>,
}

pub(super) enum Sum {
    /// The request's declaration stands for the whole dependency.
    AsSent,
    /// It sends none, and the other holders keep theirs.
    Unchanged,
    /// The request's, and as much of the old one as other holders still declare.
    Of(Declaration),
}

/// Each holder's share, spelt out.
fn shares_of(dependency: &Dependency) -> Vec<Share> {
    match dependency.shares.sent.is_empty() && !dependency.holders.is_empty() {
        true => vec![Share {
            holders: dependency.holders.clone(),
            declaration: dependency.declaration.clone(),
        }],
        false => dependency.shares.sent.clone(),
    }
}

fn is_same(schema: &Schema, a: Option<&Declaration>, b: Option<&Declaration>) -> bool {
    a.map_or(b.is_none(), |a| a.repeats(b, schema))
}

fn drop_holders(shares: &mut Vec<Share>, is_gone: impl Fn(&String) -> bool) {
    shares
        .iter_mut()
        .for_each(|it| it.holders.retain(|holder| !is_gone(holder)));
    shares.retain(|it| !it.holders.is_empty());
}

/// What the two declare with different values.
pub fn disputes(schema: &Schema, a: &Declaration, b: &Declaration) -> Vec<String> {
    if a.blueprint.is_some() || b.blueprint.is_some() {
        return Vec::from_iter((a.blueprint != b.blueprint).then(|| "blueprint".to_owned()));
    }
    let differing = a.spec.iter().filter(|(key, own)| {
        b.spec
            .opinion(key)
            .is_some_and(|other| !own.agrees(other, schema))
    });
    let terms = [
        (
            "on_release",
            a.on_release.zip(b.on_release).is_some_and(|(a, b)| a != b),
        ),
        (
            "owners",
            !a.owners.is_empty() && !b.owners.is_empty() && a.owners != b.owners,
        ),
        (
            "allow",
            !a.allow.is_empty() && !b.allow.is_empty() && a.allow != b.allow,
        ),
    ];
    let terms = terms
        .into_iter()
        .filter(|it| it.1)
        .map(|it| it.0.to_owned());
    differing
        .map(|(_, it)| it.address.to_string())
        .chain(terms)
        .collect()
}

pub(super) fn join(schema: &Schema, snapshot: &Snapshot, request: &Request) -> Result<Held> {
    let before = || snapshot.dependency.clone().unwrap_or_default();
    let mut held = Held {
        dependency: before(),
        sum: Sum::AsSent,
        warnings: Vec::new(),
        dispute: None,
    };
    // A module cannot tell that it is not new within the second in which it was made.
    let is_known = || {
        shares_of(&held.dependency).iter().any(|it| {
            is_same(
                schema,
                request.declaration.as_ref(),
                it.declaration.as_ref(),
            )
        })
    };
    match request
        .holder
        .as_ref()
        .filter(|it| *it != NEW_HOLDER || !is_known())
    {
        Some(holder) => held.join_as(schema, holder, request)?,
        None => held.join_as_all(schema, request.declaration.as_ref()),
    }
    if request.holder.as_deref() == Some(NEW_HOLDER) {
        held.dependency = before();
    }
    // One block's higher version must not bring back what has been overruled of another's.
    if let (Sum::Of(sum), Some(sent), Some(whole)) =
        (&mut held.sum, &request.declaration, snapshot.declaration())
        && sent.version > whole.version
    {
        sum.spec.retain(|key, it| {
            sent.spec.opinion(key).is_some()
                || snapshot
                    .winner(key)
                    .is_some_and(|winner| winner.opinion.agrees(it, schema))
        });
    }
    Ok(held)
}

impl Held {
    /// A request with no holder speaks for all of them, unless it only repeats one.
    fn join_as_all(&mut self, schema: &Schema, sent: Option<&Declaration>) {
        let Dependency {
            declaration,
            holders,
            shares,
            ..
        } = &mut self.dependency;
        let is_repeated = |share: &Share| is_same(schema, sent, share.declaration.as_ref());
        match (sent, declaration) {
            (None, _) if holders.len() > 1 => self.sum = Sum::Unchanged,
            (Some(_), Some(whole)) if shares.sent.iter().any(is_repeated) => {
                self.sum = Sum::Of(whole.clone())
            }
            (Some(sent), Some(whole))
                if sent.version < whole.version || sent.repeats(Some(whole), schema) => {}
            _ => shares.sent.clear(),
        }
    }

    fn join_as(&mut self, schema: &Schema, holder: &String, request: &Request) -> Result<()> {
        let is_new = !self.dependency.holders.contains(holder);
        if std::mem::take(&mut self.dependency.inherits_holders) && is_new {
            self.replace_inherited(schema, request);
        }
        let mut shares = match self.dependency.holders.iter().all(|it| it == holder) {
            true => Vec::new(),
            false => shares_of(&self.dependency),
        };
        self.note_sighting(holder, request, is_new)?;
        if shares.is_empty() {
            self.dependency.shares.sent.clear();
            return Ok(());
        }
        let earlier = shares.iter().find(|it| it.holders.contains(holder));
        let earlier = earlier.map(|it| it.declaration.clone());
        let (whole, mut sent) = (
            self.dependency.declaration.clone(),
            request.declaration.clone(),
        );
        let mut others = shares.clone();
        drop_holders(&mut others, |it| it == holder);
        match &whole {
            // The merge ignores it, so its block holds what was there.
            Some(whole) if sent.as_ref().is_some_and(|it| it.version < whole.version) => {
                sent = earlier.clone().unwrap_or(Some(whole.clone()))
            }
            Some(whole) => {
                let earlier = earlier.as_ref().and_then(Option::as_ref);
                self.check_disputes(schema, request, earlier, whole, &others)?;
                self.add_up(schema, request, earlier, whole, &others);
            }
            None => {}
        }
        if earlier.is_none_or(|earlier| !is_same(schema, earlier.as_ref(), sent.as_ref())) {
            shares = others;
            match shares
                .iter_mut()
                .find(|it| is_same(schema, it.declaration.as_ref(), sent.as_ref()))
            {
                Some(twin) => twin.holders.push(holder.clone()),
                None => shares.push(Share {
                    holders: vec![holder.clone()],
                    declaration: sent,
                }),
            }
        }
        self.dependency.shares.sent = if shares.len() > 1 { shares } else { Vec::new() };
        Ok(())
    }

    /// A new holder takes the place of those that came with a rename: of its like, where they differ.
    fn replace_inherited(&mut self, schema: &Schema, request: &Request) {
        let Dependency {
            holders,
            shares,
            unseen,
            inherits_holders,
            ..
        } = &mut self.dependency;
        let has_arrived = |it: &String| shares.run == request.run && shares.in_run.contains(it);
        let is_like = |it: &&Share| {
            is_same(
                schema,
                it.declaration.as_ref(),
                request.declaration.as_ref(),
            )
        };
        let mut replaced = match shares.sent.is_empty() {
            true => holders.clone(),
            false => shares
                .sent
                .iter()
                .find(is_like)
                .map(|it| it.holders.clone())
                .unwrap_or_default(),
        };
        replaced.retain(|it| !has_arrived(it));
        holders.retain(|it| !replaced.contains(it));
        unseen.retain(|it| !replaced.contains(it));
        *inherits_holders = !holders.iter().all(has_arrived);
        drop_holders(&mut shares.sent, |it| replaced.contains(it));
    }

    fn note_sighting(&mut self, holder: &String, request: &Request, is_new: bool) -> Result<()> {
        let Dependency {
            holders,
            shares,
            unseen,
            ..
        } = &mut self.dependency;
        if request.run.is_none() || shares.run != request.run {
            (shares.run, shares.in_run) = (request.run.clone(), Vec::new());
        }
        if request.run.is_some() && !shares.in_run.contains(holder) {
            shares.in_run.push(holder.clone());
        }
        unseen.retain(|it| it != holder);
        if !is_new {
            return Ok(());
        }
        if holders.len() == MAX_HOLDERS {
            let why = format!(
                "this dependency has {MAX_HOLDERS} holders. Drop the stale ones with `ensured sync`."
            );
            return Err(Error::invalid("holder", why));
        }
        *unseen = Vec::from_iter(
            holders
                .iter()
                .filter(|it| !shares.in_run.contains(it))
                .cloned(),
        );
        holders.push(holder.clone());
        Ok(())
    }

    /// A new value may be the first of an edit that the other holders are about to make, or a successor's. It
    /// is neither if one of them has just been applied, or if this holder insists on what was overruled.
    fn check_disputes(
        &mut self,
        schema: &Schema,
        request: &Request,
        earlier: Option<&Declaration>,
        whole: &Declaration,
        others: &[Share],
    ) -> Result<()> {
        let Some(sent) = &request.declaration else {
            return Ok(());
        };
        let (changed, insists) = (disputes(schema, sent, whole), sent.repeats(earlier, schema));
        let (dependent, identity) = (&request.dependent, &request.identity);
        for other in others.iter().filter(|_| sent.version == whole.version) {
            let mut disputed = Vec::from_iter(
                other
                    .declaration
                    .iter()
                    .flat_map(|it| disputes(schema, sent, it)),
            );
            disputed.retain(|it| changed.contains(it));
            if disputed.is_empty() {
                continue;
            }
            let disputed = words::some_of(&disputed[..disputed.len().min(5)], disputed.len());
            let refusal = Code::SpecConflict.because(format!(
                "Two blocks hold {identity} as {dependent}, and differ in {disputed}. Make them agree, and give each \
                 state a consumer of its own. If the other block is gone, `ensured sync` drops its holder, {}.",
                other.holders[0]
            ));
            if other
                .holders
                .iter()
                .any(|it| self.dependency.shares.in_run.contains(it))
            {
                return Err(refusal);
            }
            if insists {
                self.dispute = Some(refusal);
                return Ok(());
            }
            self.warnings = vec![WarningCode::SharedVia.saying(format!(
                "Another block holds {identity} as {dependent}, and this one overrules it in {disputed}. \
                 Unless that block is changed alike or goes, its next apply fails."
            ))];
        }
        Ok(())
    }

    /// It takes others' values from `whole` and not from their shares, so nothing comes into force that was not just sent.
    fn add_up(
        &mut self,
        schema: &Schema,
        request: &Request,
        earlier: Option<&Declaration>,
        whole: &Declaration,
        others: &[Share],
    ) {
        let Dependency {
            holders, unseen, ..
        } = &self.dependency;
        let before_it = Vec::from_iter(
            holders
                .iter()
                .take_while(|it| Some(*it) != request.holder.as_ref()),
        );
        // What a holder has taken over from one that has not been seen since, it may also drop.
        let is_anothers = |has: &dyn Fn(&Declaration) -> bool| {
            let is_replaced = |it: &String| {
                earlier.is_some_and(has) && unseen.contains(it) && before_it.contains(&it)
            };
            let mut having = others
                .iter()
                .filter(|it| it.declaration.as_ref().is_some_and(has));
            having.any(|it| !it.holders.iter().all(is_replaced))
        };
        let mut theirs = whole.clone();
        keep_of(&mut theirs, &is_anothers);
        let Some(sent) = &request.declaration else {
            self.sum = match is_anothers(&|_| true) {
                false => Sum::AsSent,
                true if earlier.is_none() || whole.blueprint.is_some() => Sum::Unchanged,
                true => Sum::Of(theirs),
            };
            return;
        };
        if sent.blueprint.is_some() || whole.blueprint.is_some() {
            return;
        }
        let dropped = earlier.iter().flat_map(|it| it.spec.iter());
        let kept = dropped.filter(|(key, _)| {
            sent.spec.opinion(key).is_none() && theirs.spec.opinion(key).is_some()
        });
        let kept = address::list(kept.map(|(_, it)| &it.address));
        if !kept.is_empty() {
            self.warnings.push(WarningCode::SharedVia.saying(format!(
                "{kept} goes only once the other blocks that hold {} as {} drop it too.",
                request.identity, request.dependent
            )));
        }
        let mut sum = sent.clone();
        sum.spec.fill_from(&theirs.spec);
        sum.on_release = sum.on_release.or(theirs.on_release);
        if sum.owners.is_empty() {
            sum.owners = theirs.owners;
        }
        if sum.allow.is_empty() {
            sum.allow = theirs.allow;
        }
        if !sum.repeats(Some(sent), schema) {
            self.sum = Sum::Of(sum);
        }
    }
}

type Test<'a> = &'a dyn Fn(&Declaration) -> bool;

/// Keeps of `whole` what some holder still has.
fn keep_of(whole: &mut Declaration, is_wanted: &dyn Fn(Test) -> bool) {
    whole
        .spec
        .retain(|key, _| is_wanted(&|it| it.spec.opinion(key).is_some()));
    whole
        .on_release
        .take_if(|_| !is_wanted(&|it| it.on_release.is_some()));
    if !is_wanted(&|it| !it.owners.is_empty()) {
        whole.owners.clear();
    }
    if !is_wanted(&|it| !it.allow.is_empty()) {
        whole.allow.clear();
    }
}

/// The dependency without some of its holders, and as much of its declaration as goes with them.
pub(super) fn leave(
    before: &Dependency,
    is_going: impl Fn(&String) -> bool,
) -> (Dependency, Option<Declaration>) {
    let (mut left, mut shares) = (before.clone(), shares_of(before));
    drop_holders(&mut shares, &is_going);
    for holders in [&mut left.holders, &mut left.unseen, &mut left.shares.in_run] {
        holders.retain(|it| !is_going(it));
    }
    let is_wanted = |has: Test| {
        shares
            .iter()
            .any(|it| it.declaration.as_ref().is_some_and(has))
    };
    let gone = match (&before.declaration, &mut left.declaration) {
        _ if shares.is_empty() => None,
        (Some(_), declaration) if !is_wanted(&|_| true) => declaration.take(),
        (Some(whole), Some(kept)) if whole.blueprint.is_none() => {
            keep_of(kept, &is_wanted);
            // Dropping a Deny beside a grant may need consent, so that is left to the next apply.
            let mut limits = whole.spec.clone();
            limits.retain(|_, it| policy::denies(it.value()));
            kept.spec.fill_from(&limits);
            let mut gone = whole.clone();
            gone.spec.retain(|key, _| kept.spec.opinion(key).is_none());
            Some(gone).filter(|it| !it.spec.is_empty())
        }
        _ => None,
    };
    left.shares.sent = if shares.len() > 1 { shares } else { Vec::new() };
    (left, gone)
}

/// What a consumer must hear when only holders that may be gone keep its dependency.
pub fn kept_by_the_unseen(left: &Dependency, named: impl std::fmt::Display) -> Option<Warning> {
    let is_stale =
        !left.holders.is_empty() && left.holders.iter().all(|it| left.unseen.contains(it));
    is_stale.then(|| {
        WarningCode::Forgotten.saying(format!(
            "The dependency stays with all that it declares, for the holder {}, which has not been planned since this block was made. \
             An interrupted apply or a deleted `module` block leaves such a one. If no block has it, run: ensured release {named}",
            left.holders[0]
        ))
    })
}

#[cfg(test)]
mod tests;
