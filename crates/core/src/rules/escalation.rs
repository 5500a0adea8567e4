//! What needs an admin's consent: a way in for an outsider, and a way for a role to get more rights.

use crate::policy::{Coverage, Outer};

use super::consent::{Needs, Question};
use super::shift::Shift;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::kind::{Effect, Kind, Reference};
use crate::model::schema::{Field, Schema};
use crate::model::values::Values;
use crate::policy::{self, powers, trust};
use crate::records::approval::{Authority, Deed, Need};

pub(super) const BOUNDARY: &str = "permissions_boundary";
pub(super) const ATTACHED: &str = "managed_policy_arns";
const WHY: &str = "with no required boundary, which can change identities or reach another role";

/// Whether the account's required boundary holds a role, whatever its policies allow.
pub fn is_bounded(account: &Account, role: &Values) -> bool {
    let required = account.guardrails.permissions_boundary.as_deref();
    required.is_some() && role.text(BOUNDARY) == required
}

/// The first power in the policies that `values` hold themselves.
pub fn own_power(schema: &Schema, values: &Values) -> Option<String> {
    let mut policies = values
        .iter()
        .filter(|(key, _)| schema.has(key, Field::is_policy));
    policies.find_map(|(_, item)| powers::first_power(&item.value))
}

/// The managed policies whose powers `values` have too.
pub fn attached(values: &Values) -> Vec<String> {
    values
        .parts(ATTACHED)
        .map(|(arn, _)| arn.to_owned())
        .collect()
}

/// Whether `removal` takes a Deny off a role that `in_force` gives a power elsewhere.
pub fn frees_a_power(
    kind: &dyn Kind,
    account: &Account,
    in_force: &Values,
    removal: &Change,
) -> bool {
    let schema = kind.schema();
    let rest = in_force.only(|key| *key != schema.key(&removal.field));
    kind.effect(removal) == Effect::LiftsLimit
        && !is_bounded(account, &rest)
        && (kind.is_privileged(&rest) || own_power(schema, &rest).is_some())
}

pub(super) fn judge(shift: &Shift, needs: &mut Needs) {
    let (job, schema) = (shift.job, shift.schema());
    let (account, name) = (&*job.account, &job.request.identity.name);
    let is_bounded = is_bounded(account, &shift.plan.result);
    for change in &shift.changes {
        let field = &change.field;
        // An operator has reviewed a blueprint, but not what else the resource has.
        let is_reviewed = job.request.blueprint().is_some() && shift.declares(&schema.key(field));
        let need = |deed, purpose| Need::new(Authority::Admin, deed, field, &change.to, purpose);
        if !is_bounded && hands_out_all(job.kind, change) {
            let is_other = |key: &str| job.request.blueprint().is_none() || !shift.declares(key);
            // What this request adds is judged by itself.
            let is_old = |key: &str| {
                shift
                    .changes
                    .iter()
                    .all(|it| *schema.key(&it.field) != *key || it.field == *field)
            };
            let had = shift.plan.result.only(|key| is_other(key) && is_old(key));
            let purpose = format!("change `{field}`, and so hand out a right {WHY}");
            add_for_powers(schema, &had, need(Deed::HandOut, purpose), needs);
        }
        if is_reviewed || change.is_removal() {
            continue;
        }
        let guard = account.guardrails.on(schema, name);
        let whom = job.kind.outsider_in(account, name, change);
        if let Some(whom) = whom.or_else(|| guard.outsider_in(schema, account, change)) {
            let purpose = format!(
                "let in an outsider by {whom} in `{field}`, whom neither `allowed_principals` nor `allowed_issuers` names"
            );
            needs.add(need(Deed::LetOutsiderIn, purpose));
        }
        if let Some(purpose) = job.kind.exposes(change) {
            needs.add(need(Deed::LetOutsiderIn, purpose));
        }
        let [had, roles] = [&change.reversed(), change]
            .map(|it| job.kind.references(&Values::default().after(schema, [it])));
        let is_handed_out = |role: &Reference| {
            role.passes_rights
                && !had
                    .iter()
                    .any(|it| it.passes_rights && it.name == role.name)
        };
        for role in roles.into_iter().filter(is_handed_out) {
            let purpose = format!("hand out the role {}, which has a right {WHY}", role.name);
            needs.add_if(
                Question::RoleHasPower(role.name.clone()),
                need(Deed::HandOut, purpose),
            );
            let purpose = format!("hand out the role {}, which is not its own", role.name);
            let need = Need {
                of: Authority::Write,
                ..need(Deed::HandOut, purpose)
            };
            needs.add_if(Question::RoleIsAnothers(role.name), need);
        }
        if is_bounded {
            continue;
        }
        if field.field() == ATTACHED {
            let purpose = format!("attach {}, and so grant a right {WHY}", field.part());
            needs.add_if(
                Question::HavePower(vec![field.part().to_owned()]),
                need(Deed::GrantPower, purpose),
            );
        } else if let Some(power) =
            new_power(change).filter(|_| schema.has(field, Field::is_policy))
        {
            let need = need(
                Deed::GrantPower,
                format!("grant {power} in `{field}` {WHY}"),
            );
            // With no boundary to require, an edit that races an attachment would otherwise pass both checks.
            match schema.reaches_users() && account.guardrails.permissions_boundary.is_some() {
                true => needs.add_if(Question::HasUnboundedUser, need),
                false => needs.add(need),
            }
        }
    }
}

/// Whoever takes a resource over gets all that it has.
pub(super) fn judge_take_over(shift: &Shift, taking: &Need, needs: &mut Needs) {
    let Some(present) = shift.present else { return };
    let need = Need {
        of: Authority::Admin,
        purpose: format!("take over a right {WHY}"),
        ..taking.clone()
    };
    if shift.job.kind.is_privileged(present) {
        needs.add(Need {
            purpose: "take over an administrator's rights".into(),
            ..need
        });
    } else if !is_bounded(&shift.job.account, &shift.plan.result) {
        add_for_powers(shift.schema(), present, need, needs);
    }
}

fn add_for_powers(schema: &Schema, values: &Values, mut need: Need, needs: &mut Needs) {
    match (own_power(schema, values), attached(values)) {
        (Some(power), _) => {
            need.purpose += &format!(" ({power})");
            needs.add(need);
        }
        (None, arns) if arns.is_empty() => {}
        (None, arns) => needs.add_if(Question::HavePower(arns), need),
    }
}

/// Whether the change gives someone what the resource has already: it lifts a limit, or trusts an identity.
fn hands_out_all(kind: &dyn Kind, change: &Change) -> bool {
    let trusts_identity = || {
        trust::trusted(&change.to)
            .iter()
            .any(|it| it.principal_type != "Service")
    };
    match kind.effect(change) {
        Effect::LiftsLimit => true,
        Effect::MayWiden => trusts_identity(),
        Effect::Narrows | Effect::Detaches => false,
    }
}

/// A power that the field's earlier value did not give.
fn new_power(Change { from, to, .. }: &Change) -> Option<String> {
    let given = Outer::grants(from, to);
    policy::statements(to).iter().find_map(|statement| {
        let (power, whole) = (powers::power_in(statement)?, Coverage::of(statement));
        if !statement["NotAction"].is_null() {
            return (!given.includes(&whole)).then_some(power);
        }
        policy::texts(&statement["Action"])
            .find(|it| powers::is_power(it) && !given.includes(&whole.clone().doing(it)))
    })
}

#[cfg(test)]
mod tests;
