//! What the sender of a declaration should know of how it was merged.

use crate::base::warning::{Warning, WarningCode};
use crate::model::address;
use crate::model::address::Key;
use crate::model::schema::Schema;
use crate::model::spec::{Declaration, Opinion};
use crate::records::field::InForce;
use crate::records::ledger::Ledger;
use crate::records::request::Request;

pub(super) fn still_published(request: &Request) -> Warning {
    WarningCode::StillPublished.saying(format!(
        "This request has no values, so {} keeps its own. Publish at least one output, or release it.",
        request.identity
    ))
}

pub(super) fn ignored(request: &Request, sent: i32, kept: i32) -> Warning {
    WarningCode::Behind.saying(format!(
        "{} has already declared version {kept} of {}, so version {sent} is ignored. \
         Upgrade this branch, or send a version above {kept} to go back.",
        request.dependent, request.identity
    ))
}

/// A lower version has ended the hold of a higher one, which only a new value can.
pub(super) fn rolls_back(
    schema: &Schema,
    request: &Request,
    new: &Declaration,
    before: &Ledger,
    after: &Ledger,
) -> Option<Warning> {
    let undoes = |(key, _): &(&Key, &Opinion)| {
        let winners = before.winner(key).zip(after.winner(key));
        winners.is_some_and(|(before, after)| {
            after.rank.version() < before.rank.version()
                && !after.opinion.agrees(before.opinion, schema)
        })
    };
    let undone = address::list(new.spec.iter().filter(undoes).map(|(_, own)| &own.address));
    (!undone.is_empty()).then(|| {
        WarningCode::RollsBack.saying(format!(
            "Version {} of {} replaces what a higher, released version set for {undone}. \
             Check that this is no old branch.",
            new.version, request.identity
        ))
    })
}

/// An owner has dropped a grant that stays for one who is no owner.
pub(super) fn kept_by_others(
    schema: &Schema,
    earlier: Option<&Declaration>,
    new: &Declaration,
    ledger: &Ledger,
) -> Option<Warning> {
    let said = earlier.filter(|_| !new.yields)?.spec.iter();
    let kept = said.filter(|(key, own)| {
        let mut ranks = ledger.ranks_of(key).peekable();
        new.spec.opinion(key).is_none()
            && schema.has(key, |field| {
                field.is_part() && (field.grants || field.document.is_some())
            })
            && ranks.peek().is_some()
            && ranks.all(|(rank, ..)| rank.yields())
            && ledger
                .winner(key)
                .is_some_and(|it| !own.value().is_null() && own.agrees(it.opinion, schema))
    });
    let kept = address::list(kept.map(|(_, own)| &own.address));
    (!kept.is_empty()).then(|| {
        WarningCode::LeftBehind.saying(format!(
            "{kept} stays, as a consumer that is no owner declares it too. Name it in `remove` to take it off."
        ))
    })
}

/// An owner has another value, at no higher version.
pub(super) fn overruled(
    schema: &Schema,
    request: &Request,
    new: &Declaration,
    ledger: &Ledger,
) -> Option<Warning> {
    let lost = new.spec.iter().filter(|(key, own)| {
        let winner = new.yields.then(|| ledger.winner(key)).flatten();
        winner.is_some_and(|it| it.rank.version() <= new.version && !own.agrees(it.opinion, schema))
    });
    let lost = address::list(lost.map(|(_, own)| &own.address));
    (!lost.is_empty()).then(|| {
        WarningCode::Overruled.saying(format!(
            "An owner of {} has overruled {lost}, so what this request declares there is not in force. \
             Leave that out, or match the owner's.",
            request.identity
        ))
    })
}

pub(super) fn behind(
    schema: &Schema,
    request: &Request,
    new: &Declaration,
    ledger: &Ledger,
) -> Option<Warning> {
    let winners = new
        .spec
        .iter()
        .filter_map(|(key, own)| Some((own, ledger.winner(key)?)));
    let above: Vec<(&Opinion, InForce)> = winners
        .filter(|(_, winner)| winner.rank.version() > new.version)
        .collect();
    let leading = above
        .iter()
        .map(|(_, winner)| winner.rank.version())
        .max()?;

    let overruled = above
        .iter()
        .filter(|(own, winner)| !own.agrees(winner.opinion, schema));
    let effect = match address::list(overruled.map(|(own, _)| &own.address)).as_str() {
        "" => String::new(),
        fields => format!(", and overrules {fields}"),
    };
    let held =
        (above.iter()).filter(|(_, it)| it.left_at.is_some() && it.rank.yields() >= new.yields);
    let latest = held
        .clone()
        .filter_map(|(_, winner)| Some((winner.rank.version(), winner.left_at?)))
        .max();
    let cure = match latest {
        None => "upgrade when you can.".to_owned(),
        Some((version, left_at)) => format!(
            "version {version} left on {}, and its values hold. To take {} back, set spec_version to {version} or higher.",
            left_at.date_naive(),
            address::list(held.map(|(own, _)| &own.address)),
        ),
    };
    Some(WarningCode::Behind.saying(format!(
        "Version {leading} of {} is in force{effect}. This request is at version {}; {cure}",
        request.identity, new.version
    )))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn warning(world: &mut World, job: Job) -> String {
        world.ensure(&job).ok().warnings.remove(0).message
    }

    #[test]
    fn behind_names_what_is_overruled_and_once_the_version_has_left_how_to_take_it_back() {
        let mut world = World::after([role("b", 1, "d=x p=x"), role("a", 2, "d=y")]);
        insta::assert_snapshot!(warning(&mut world, role("b", 1, "d=x p=x")), @"Version 2 of iam_role shared is in force, and overrules description. This request is at version 1; upgrade when you can.");

        world.release("a").ok();
        insta::assert_snapshot!(warning(&mut world, role("b", 1, "d=x p=x")), @"Version 2 of iam_role shared is in force, and overrules description. This request is at version 1; version 2 left on 2030-01-01, and its values hold. To take assume_role_policy, description back, set spec_version to 2 or higher.");
    }

    #[test]
    fn behind_overrules_nothing_where_the_values_agree() {
        let mut world = World::after([role("a", 2, "d=x")]);
        insta::assert_snapshot!(warning(&mut world, role("b", 1, "d=x")), @"Version 2 of iam_role shared is in force. This request is at version 1; upgrade when you can.");
    }

    #[test]
    fn rolls_back_names_only_what_goes_back() {
        let mut world = World::after([role("a", 2, "d=y p=y")]);
        world.release("a").ok();
        insta::assert_snapshot!(warning(&mut world, role("b", 1, "d=x p=y q=x")), @"Version 1 of iam_role shared replaces what a higher, released version set for description. Check that this is no old branch.");
    }
}
