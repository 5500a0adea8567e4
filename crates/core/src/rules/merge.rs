//! Putting one request into the ledger.

use super::conflicts::{Clash, Oversize};
use super::loans;
use super::merge_warnings;
use crate::base::warning::Warning;
use crate::model::schema::{Declarers, Life, Schema};
use crate::model::spec::Declaration;
use crate::records::field::Say;
use crate::records::ledger::{Disagreement, Ledger};
use crate::records::record::Dependency;
use crate::records::record::Snapshot;
use crate::records::request::Request;

/// The spec in force once a request has been taken in. The counts of dependents are not touched.
pub struct Merged {
    pub ledger: Ledger,
    /// The caller's, which is not always the one that it sent.
    pub declaration: Option<Declaration>,
    pub warnings: Vec<Warning>,
    /// The resource's one declarer is to become a user.
    pub displaces_declarer: bool,
}

#[derive(Debug)]
pub enum Conflict {
    Disagreement(Box<Disagreement>),
    /// The resource takes one declarer, and has another.
    OtherDeclarer,
    Clash(Box<Clash>),
    Oversize(Box<Oversize>),
}

/// `new` is the request's declaration, ranked.
pub fn merge(
    schema: &Schema,
    snapshot: &Snapshot,
    request: &Request,
    new: Option<&Declaration>,
) -> Result<Merged, Conflict> {
    let unchanged = Merged::unchanged(snapshot);
    let mut merged = match (new, schema.declarers) {
        (None, _) => without_spec(schema, snapshot, request, unchanged),
        (Some(new), Declarers::One) => {
            return as_only_declarer(schema, snapshot, request, new, unchanged);
        }
        (Some(new), Declarers::Many) => beside_others(schema, snapshot, request, new, unchanged)?,
    };
    if let Some(own) = new.and(merged.declaration.as_ref()) {
        merged.ledger.reinstate(schema, own);
    }
    if let Some(record) = &snapshot.record
        && merged.ledger.loans().next().is_some()
    {
        let (mut counted, declaration) = (record.ledger.clone(), merged.declaration.clone());
        let own = Dependency {
            declaration,
            ..Default::default()
        };
        counted.count(schema, snapshot.dependency.as_ref(), Some(&own));
        loans::end_needless(
            schema,
            &mut merged.ledger,
            &counted,
            record.settled(schema).as_ref(),
        );
        let lent = loans::warning(&request.identity, &record.ledger, &merged.ledger);
        merged.warnings.extend(lent);
    }
    Ok(merged)
}

impl Declaration {
    /// Whether it yields is not the sender's to say, and does not count.
    pub fn repeats(&self, earlier: Option<&Self>, schema: &Schema) -> bool {
        earlier.is_some_and(|earlier| {
            earlier.version == self.version
                && earlier.blueprint == self.blueprint
                && earlier.on_release == self.on_release
                && (&earlier.owners, &earlier.allow) == (&self.owners, &self.allow)
                && earlier.spec.same(&self.spec, schema)
        })
    }
}

impl Merged {
    pub fn unchanged(snapshot: &Snapshot) -> Self {
        let ledger = snapshot.record.as_ref().map(|it| it.ledger.clone());
        Self {
            ledger: ledger.unwrap_or_default(),
            declaration: snapshot.declaration().cloned(),
            warnings: Vec::new(),
            displaces_declarer: false,
        }
    }

    fn declaring(
        mut self,
        schema: &Schema,
        snapshot: &Snapshot,
        new: Declaration,
    ) -> Result<Self, Conflict> {
        let present = snapshot.object().map(|object| &object.values);
        self.ledger.make_way_for(schema, &new, snapshot.now);
        self.ledger
            .declare(
                schema,
                self.declaration.as_ref(),
                &new,
                present,
                snapshot.now,
            )
            .map_err(Conflict::Disagreement)?;
        self.declaration = Some(new);
        Ok(self)
    }
}

fn without_spec(
    schema: &Schema,
    snapshot: &Snapshot,
    request: &Request,
    mut merged: Merged,
) -> Merged {
    let Some(earlier) = snapshot.declaration() else {
        return merged;
    };
    if schema.life == Life::WithDeclarer {
        merged
            .warnings
            .push(merge_warnings::still_published(request));
    } else {
        merged.ledger.release(schema, earlier, snapshot.now);
        merged.declaration = None;
    }
    merged
}

fn as_only_declarer(
    schema: &Schema,
    snapshot: &Snapshot,
    request: &Request,
    new: &Declaration,
    unchanged: Merged,
) -> Result<Merged, Conflict> {
    if new.repeats(snapshot.declaration(), schema) {
        return Ok(unchanged);
    }
    let displaces_declarer = unchanged.declaration.is_none() && unchanged.ledger.declarers > 0;
    if displaces_declarer && !request.take_over {
        return Err(Conflict::OtherDeclarer);
    }
    let mut ledger = Ledger {
        fields: Default::default(),
        ..unchanged.ledger
    };
    if displaces_declarer {
        ledger.users += std::mem::take(&mut ledger.declarers);
    }
    let emptied = Merged {
        ledger,
        declaration: None,
        warnings: Vec::new(),
        displaces_declarer,
    };
    emptied.declaring(schema, snapshot, new.clone())
}

fn beside_others(
    schema: &Schema,
    snapshot: &Snapshot,
    request: &Request,
    new: &Declaration,
    mut merged: Merged,
) -> Result<Merged, Conflict> {
    let earlier = snapshot.declaration();
    // Its version outlasts a release, as `-replace` releases between the plan and the ensure.
    let last = snapshot.last_declaration();
    if let Some(higher) = last.filter(|last| last.version > new.version) {
        merged.warnings.push(merge_warnings::ignored(
            request,
            new.version,
            higher.version,
        ));
        if earlier.is_some() {
            return Ok(merged);
        }
        let ranked = Declaration {
            yields: new.yields,
            ..higher.clone()
        };
        let returning = still_in_force(schema, &merged.ledger, &ranked);
        return merged.declaring(schema, snapshot, returning);
    }
    if !new.repeats(earlier, schema) || earlier.is_some_and(|it| it.yields != new.yields) {
        let before = merged.ledger.clone();
        merged = merged.declaring(schema, snapshot, new.clone())?;
        check_takes_effect(schema, last, new, &before, &merged.ledger)?;
        merged.warnings.extend(merge_warnings::rolls_back(
            schema,
            request,
            new,
            &before,
            &merged.ledger,
        ));
        merged.warnings.extend(merge_warnings::kept_by_others(
            schema,
            earlier,
            new,
            &merged.ledger,
        ));
    }
    merged
        .warnings
        .extend(merge_warnings::behind(schema, request, new, &merged.ledger));
    merged.warnings.extend(merge_warnings::overruled(
        schema,
        request,
        new,
        &merged.ledger,
    ));
    Ok(merged)
}

/// Refuses a new value that yields and would not be in force, unless it is only out of date.
fn check_takes_effect(
    schema: &Schema,
    last: Option<&Declaration>,
    new: &Declaration,
    before: &Ledger,
    after: &Ledger,
) -> Result<(), Conflict> {
    for (key, opinion) in new.spec.iter().filter(|_| new.yields) {
        let said = last.and_then(|it| it.spec.opinion(key));
        let is_behind = after.winner(key).is_some_and(|it| {
            it.rank.version() > new.version
                && (!it.rank.yields() || before.has_outranked(schema, key, opinion))
        });
        if !is_behind && !said.is_some_and(|said| said.agrees(opinion, schema)) {
            let say = Say {
                rank: new.rank(),
                opinion,
            };
            after
                .check_wins(schema, key, say)
                .map_err(Conflict::Disagreement)?;
        }
    }
    Ok(())
}

/// As much of a released declaration as can come back without changing what is in force, and what it took along.
fn still_in_force(schema: &Schema, ledger: &Ledger, released: &Declaration) -> Declaration {
    let rank = released.rank();
    let mut declaration = released.clone();
    declaration.spec.retain(|key, opinion| {
        let changes_nothing =
            ledger
                .winner(key)
                .map_or(released.takes_along(schema, key), |winner| {
                    winner.opinion.agrees(opinion, schema)
                        || (winner.rank > rank && winner.left_at.is_none())
                });
        changes_nothing
            && ledger
                .check_agreement(schema, key, None, Say { rank, opinion })
                .is_ok()
    });
    declaration
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn publisher(consumer: &str, version: i32, url: &str) -> Job {
        job(
            consumer,
            "published",
            version,
            json!({"outputs": {"url": url}}),
            &[],
        )
    }

    #[test]
    fn an_old_branch_is_ignored_and_so_it_is_after_the_release_of_a_replace() {
        let mut world = World::after([role("a", 2, "d=y p=y")]);
        let old = role("a", 1, "d=x q=x");
        assert_eq!(world.ensure(&old).does(Action::None).codes(), ["behind"]);

        world.release("a").ok();
        assert_eq!(world.ensure(&old).does(Action::Join).codes(), ["behind"]);

        assert_eq!(world.role(), "d=y p=y");
        world.ensure(&role("a", 2, "d=y p=y")).does(Action::None);
    }

    #[test]
    fn a_released_declaration_returns_only_as_far_as_it_changes_nothing() {
        let mut world = World::after([role("a", 2, "d=y p=y q=y r=y s=y")]);
        world.release("a").ok();
        for other in [
            role("b", 2, "d=z"),
            role("c", 3, "p=z"),
            role("d", 3, "q=z"),
            role("e", 1, "s=z"),
        ] {
            world.ensure(&other).ok();
        }
        world.release("d").ok();

        let returned = world.ensure(&role("a", 1, "")).does(Action::Join);

        let spec = returned.dependency.declaration.unwrap().spec;
        let keys: Vec<&str> = spec.iter().map(|(key, _)| &**key).collect();
        assert_eq!(
            keys,
            [
                "assume_role_policy",
                "inline_policies.p",
                "inline_policies.r"
            ]
        );
    }

    #[test]
    fn a_new_version_or_blueprint_is_a_new_declaration() {
        let mut world = World::after([role("a", 1, "d=x")]);
        world.ensure(&role("a", 1, "d=x")).does(Action::None);
        world.ensure(&role("a", 2, "d=x")).does(Action::Join);
        world
            .ensure(
                &role("a", 2, "d=x")
                    .with_blueprint("granted")
                    .by(Permission::Write),
            )
            .does(Action::Join);
    }

    #[test]
    fn a_request_with_no_spec_releases_the_declaration_unless_another_holder_has_it() {
        let declarers = |job: Job| {
            let world = World::after([role("a", 1, "p=x").held_by("one"), job]);
            assert_eq!(world.role(), "p=x");
            world.record().ledger.declarers
        };
        assert_eq!(declarers(user("a")), 0);
        assert_eq!(declarers(user("a").held_by("one")), 0);
        assert_eq!(declarers(user("a").held_by("two")), 1);
    }

    #[test]
    fn a_publisher_replaces_its_values_at_any_version_and_keeps_them_when_it_sends_none() {
        let mut world = World::after([publisher("a", 2, "x")]);
        world.ensure(&publisher("a", 2, "x")).does(Action::None);
        world.ensure(&publisher("a", 1, "y")).does(Action::Update);

        let silent = world
            .ensure(&job("a", "published", 1, Value::Null, &[]))
            .does(Action::None);

        assert_eq!(silent.codes(), ["still_published"]);
        assert_eq!(world.record().outputs()["url"], "y");
    }

    #[test]
    fn a_second_publisher_must_take_over_and_makes_the_first_a_user() {
        let reader = job("c", "published", 1, Value::Null, &[]);
        let mut world = World::after([publisher("a", 1, "x"), reader]);
        world
            .ensure(&publisher("b", 1, "y"))
            .refused(Code::SpecConflict);

        assert!(
            world
                .ensure(&publisher("b", 1, "y").taking_over())
                .ok()
                .takes_over
        );

        let ledger = &world.record().ledger;
        assert_eq!(
            (ledger.declarers, ledger.users, world.audit()),
            (1, 2, vec![])
        );
    }
}
