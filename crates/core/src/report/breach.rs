//! What a resource holds that its guardrails refuse: from before them, or by an edit in AWS.

use serde_json::json;

use super::findings::{Finding, FindingCode, Sighting};
use crate::base::error::Error;
use crate::model::account::Account;
use crate::model::kind::{Kind, Subject};
use crate::model::schema::{Field, Schema};
use crate::model::spec::Spec;
use crate::model::values::Values;
use crate::policy;
use crate::records::event::{Event, EventAction};
use crate::records::record::Record;
use crate::records::settled::Settled;
use crate::rules::guard;

pub fn finding(kind: &dyn Kind, account: &Account, record: &Record) -> Option<Finding> {
    let refusal = guard::breach(kind, account, record)?;
    Some(match by_hand(kind, account, record) {
        Some(refusal) => Finding::new(
            FindingCode::Exposed,
            format!("It has been changed in AWS. {refusal}"),
        ),
        None => Finding::new(
            FindingCode::OutsideGuardrails,
            format!("It can be narrowed and repaired, but not widened. {refusal}"),
        ),
    })
}

pub fn event(record: &Record, sighting: &Sighting) -> Option<Event> {
    let summary = format!(
        "{} was changed in AWS to what a guardrail refuses",
        record.identity
    );
    (sighting.finding.code == FindingCode::Exposed && sighting.earlier_detail.is_none())
        .then(|| Event::noticed(EventAction::Exposed, summary))
}

/// Why the guardrails refuse what the registry has neither found there nor been asked for.
fn by_hand(kind: &dyn Kind, account: &Account, record: &Record) -> Option<Error> {
    let (schema, name) = (kind.schema(), &record.identity.name);
    let settled = record.settled(schema)?;
    let refusal = |values: &Values, subject| kind.guard(account, name, values, subject).err();
    // By themselves, as an older breach would hide them.
    refusal(
        &new_grants(schema, record, &settled),
        Subject::Declaration(&Spec::default()),
    )
    .or_else(|| {
        let repaired = settled
            .values
            .after(schema, &record.drift(schema, &settled.values));
        refusal(&settled.values, Subject::Result)
            .filter(|_| refusal(&repaired, Subject::Result).is_none())
    })
}

fn new_grants(schema: &Schema, record: &Record, settled: &Settled) -> Values {
    let leaving = Vec::from_iter(settled.provenance.leaving(&record.ledger));
    let mut new = Values::default();
    for (key, item) in settled
        .values
        .iter()
        .filter(|(key, _)| !leaving.contains(key))
    {
        let is_new = |value: &_| {
            !record.vouches_for(schema, key, value)
                && !settled.provenance.has_inherited(schema, key, value)
        };
        if schema.has(key, Field::is_policy) {
            let mut statements = policy::statements(&item.value).to_vec();
            statements.retain(|it| is_new(&json!({"Statement": it})));
            if !statements.is_empty() {
                new.set(
                    schema,
                    item.address.clone(),
                    json!({"Statement": statements}),
                );
            }
        } else if schema.has(key, |field| field.grants) && is_new(&item.value) {
            new.set(schema, item.address.clone(), (*item.value).clone());
        }
    }
    new
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::testing::*;

    fn code(world: &mut World, account: &Account) -> Option<FindingCode> {
        world.wait(HOUR).check().ok();
        finding(world.kind.0, account, world.record()).map(|it| it.code)
    }

    fn trust_and(more: &[&str]) -> Value {
        let open = |action| json!({"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": action});
        let mut all = policy::statements(&trust()).to_vec();
        all.extend(more.iter().map(open));
        json!({"Version": "2012-10-17", "Statement": all})
    }

    #[test]
    fn a_grant_that_has_come_by_hand_exposes_it_whatever_its_origin() {
        let found = |job: crate::records::request::Job| {
            let mut world = World::of("iam_role");
            world.make_by_hand();
            world.ensure(&job).ok();
            world
        };
        for mut world in [
            World::after([role("a", 1, "")]),
            found(user("u")),
            found(role("a", 1, "").taking_over()),
        ] {
            assert_eq!(code(&mut world, &ACCOUNT), None);
            world.set_by_hand("assume_role_policy", trust_and(&["sts:AssumeRole"]));
            assert_eq!(code(&mut world, &ACCOUNT), Some(FindingCode::Exposed));
        }
    }

    #[test]
    fn what_was_there_when_it_was_found_only_predates_the_guardrail_and_hides_nothing() {
        let mut world = World::of("iam_role");
        world.make_by_hand();
        world.set_by_hand("assume_role_policy", trust_and(&["sts:TagSession"]));
        world.ensure(&user("u")).ok();
        assert_eq!(
            code(&mut world, &ACCOUNT),
            Some(FindingCode::OutsideGuardrails)
        );
        world.set_by_hand(
            "assume_role_policy",
            trust_and(&["sts:TagSession", "sts:AssumeRole"]),
        );
        assert_eq!(code(&mut world, &ACCOUNT), Some(FindingCode::Exposed));
    }

    #[test]
    fn a_boundary_that_is_taken_off_by_hand_exposes_it_and_one_that_it_never_had_does_not() {
        let boundary = "arn:aws:iam::123456789012:policy/edge";
        let mut strict = Account::clone(&ACCOUNT);
        strict.guardrails.permissions_boundary = Some(boundary.into());
        let spec = json!({"assume_role_policy": trust(), "permissions_boundary": boundary});
        let mut bounded = World::after([job("a", "iam_role", 1, spec, &[])]);
        bounded.set_by_hand("permissions_boundary", Value::Null);
        assert_eq!(code(&mut bounded, &strict), Some(FindingCode::Exposed));
        assert_eq!(
            code(&mut World::after([role("a", 1, "")]), &strict),
            Some(FindingCode::OutsideGuardrails)
        );
    }
}
