//! Holds a record's counters against the dependencies that they count.

use std::collections::BTreeMap;

use crate::model::schema::Schema;
use crate::records::record::{Dependency, Record};

/// Each way in which they differ, as a sentence.
pub fn check(schema: &Schema, record: &Record, dependencies: &[Dependency]) -> Vec<String> {
    let mut faults = Vec::new();
    let mut compare = |what: &str, stored: usize, rows: usize| {
        if stored != rows {
            faults.push(format!(
                "{what}: the record counts {stored}, and the rows {rows}"
            ));
        }
    };
    let declarations = || {
        dependencies
            .iter()
            .filter_map(|dependency| dependency.declaration.as_ref())
    };
    let declarers = declarations().count();
    compare("declarers", record.ledger.declarers, declarers);
    compare("users", record.ledger.users, dependencies.len() - declarers);
    let borrowers = dependencies.iter().filter(|it| it.borrows(schema));
    compare("borrowers", record.ledger.borrowers, borrowers.count());
    let yielding = dependencies.iter().filter(|it| it.yields());
    compare(
        "declarers that yield",
        record.ledger.yielding,
        yielding.count(),
    );
    if let Some(replacement) = &record.replacement {
        let untold = dependencies
            .iter()
            .filter(|dependency| replacement.is_news_to(dependency));
        compare(
            "dependents yet to hear of the replacement",
            replacement.untold,
            untold.count(),
        );
    }

    // Each field and rank, with the ledger's value and count, and the rows that agree with it.
    let live = record
        .ledger
        .live()
        .map(|(key, rank, opinion, count)| ((key, rank), (Some(opinion), count, 0)));
    let mut fields: BTreeMap<_, _> = live.collect();
    let lingering = Vec::from_iter(record.ledger.lingering.iter().map(|it| it.counted(schema)));
    for declaration in declarations().chain(&lingering) {
        for (key, opinion) in declaration.spec.iter() {
            let (stored, _, rows) = fields
                .entry((key, declaration.rank()))
                .or_insert((None, 0, 0));
            *rows += usize::from(stored.is_none_or(|stored| stored.agrees(opinion, schema)));
        }
    }
    for ((key, rank), (_, stored, rows)) in fields
        .into_iter()
        .filter(|(_, (_, stored, rows))| stored != rows)
    {
        compare(
            &format!("declarers of {} at version {}", &**key, rank.version()),
            stored,
            rows,
        );
    }
    faults
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::testing::*;

    #[test]
    fn it_tells_each_counter_that_the_rows_do_not_bear_out() {
        let mut world = World::after([role("a", 1, "d=x"), role("b", 1, ""), user("c")]);
        assert_eq!(world.audit(), NONE);

        Arc::make_mut(&mut world.dependencies)
            .get_mut("a")
            .unwrap()
            .declaration = None;

        insta::assert_snapshot!(world.audit().join("\n"), @r"
        declarers: the record counts 2, and the rows 1
        users: the record counts 1, and the rows 2
        declarers of assume_role_policy at version 1: the record counts 2, and the rows 1
        declarers of description at version 1: the record counts 1, and the rows 0
        ");
    }
}
