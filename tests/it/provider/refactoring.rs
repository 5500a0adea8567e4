//! Random refactorings, none of which changes what is declared. So no plan may fail, and nothing may be written.
//!
//! `scripts/refactorings` runs more of them.

use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

const ENTRIES: [&str; 3] = ["p", "q", "r"];
const NESTED: &str = r#"
terraform {
  required_providers {
    ensured = { source = "localhost/ensured/ensured" }
  }
}
variable "entry" {}
variable "via" {}
variable "statement" {}
resource "ensured_iam_role" "it" {
  name             = "shared"
  via              = var.via
  trust_statements = { (var.entry) = var.statement }
}
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Root,
    Alias,
    Nested,
    /// One of our modules. Its block stays, as deleting one releases nothing.
    Module,
}

/// Where one entry is declared.
#[derive(Clone, Copy, Debug)]
struct Block {
    entry: &'static str,
    place: Place,
    label: u32,
    key: u32,
    via: u32,
}

impl Block {
    fn text(self) -> String {
        let Self {
            entry,
            place,
            label,
            key,
            via,
        } = self;
        let (via, statement) = (format!("via = \"v{via}\""), lets_in(entry));
        let keys = format!("for_each = toset([\"k{key}\"])");
        let role =
            format!("name = \"shared\"\n{via}\ntrust_statements = {{ {entry} = {statement} }}");
        let module_keys = if place == Place::Module {
            &keys
        } else {
            "for_each = toset([])"
        };
        let module = format!(
            "module \"{entry}\" {{\nsource = \"../../modules/iam-role\"\nREGISTRY\nconsumer = \"a\"\n{module_keys}\n{role}\n}}\n"
        );
        let resource = |provider| {
            format!(
                "resource \"ensured_iam_role\" \"{entry}{label}\" {{\nprovider = {provider}\n{keys}\n{role}\n}}\n"
            )
        };
        module
            + &match place {
                Place::Root => resource("ensured"),
                Place::Alias => resource("ensured.other"),
                Place::Nested => format!(
                    "module \"{entry}{label}\" {{\nsource = \"./nested\"\n{keys}\n{via}\nentry = \"{entry}\"\nstatement = {statement}\n}}\n"
                ),
                Place::Module => String::new(),
            }
    }

    fn address(self) -> String {
        let Self {
            entry,
            place,
            label,
            key,
            ..
        } = self;
        match place {
            Place::Root | Place::Alias => format!("ensured_iam_role.{entry}{label}[\"k{key}\"]"),
            Place::Nested => format!("module.{entry}{label}[\"k{key}\"].ensured_iam_role.it"),
            Place::Module => format!("module.{entry}[\"k{key}\"].terraform_data.dependency"),
        }
    }

    /// Gives the flag that the apply needs for it.
    fn refactor(&mut self, random: &mut StdRng) -> String {
        const PLACES: [Place; 4] = [Place::Root, Place::Alias, Place::Nested, Place::Module];
        match random.random_range(0..6) {
            0 => self.key += 1,
            1 => {
                (self.label, self.key) = (
                    self.label + 1,
                    self.key + u32::from(self.place == Place::Module),
                )
            }
            // Two blocks may come to share one.
            2 => (self.via, self.key) = ((self.via + 1) % 3, self.key + random.random_range(0..2)),
            3 => return format!(" -replace={}", self.address()),
            _ => {
                let others = Vec::from_iter(PLACES.into_iter().filter(|it| *it != self.place));
                (self.place, self.via) =
                    (others[random.random_range(0..3)], random.random_range(0..3));
            }
        }
        String::new()
    }
}

fn number(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |text| text.parse().unwrap())
}

async fn no_plan_is_refused_and_no_entry_is_ever_off(program: &'static str) {
    let (seed, rounds) = (number("REFACTORING_SEED", 1), number("REFACTORINGS", 6));
    let mut random = StdRng::seed_from_u64(seed + program.len() as u64);
    let w = World::new().await;
    another_consumer(&w).await;
    let mut blocks = ENTRIES.map(|entry| Block {
        entry,
        place: Place::Root,
        label: 0,
        key: 0,
        via: 0,
    });
    let main = |blocks: [Block; 3]| {
        blocks.map(Block::text).concat() + "provider \"ensured\" { alias = \"other\" }"
    };
    let tf = Terraform::with_provider(&w, program, "a", &main(blocks)).await;
    std::fs::create_dir(tf.dir.join("nested")).unwrap();
    std::fs::write(tf.dir.join("nested/main.tf"), NESTED).unwrap();
    tf.apply().await.ok();
    w.aws.take_writes();
    w.aws
        .always("GetRole", Effect::Slow(Duration::from_millis(400)));

    for round in 0..rounds {
        let flags = String::from_iter(blocks.iter_mut().map(|it| it.refactor(&mut random)));
        tf.write(&main(blocks));
        tf.run("get").await.ok();
        // So that the run has to wait for AWS.
        w.ground
            .db
            .execute("update resources set observed_at = observed_at - interval '1 hour'")
            .await;
        let parallelism = [1, 10][round as usize % 2];
        tf.run(&format!(
            "apply -auto-approve -parallelism={parallelism}{flags}"
        ))
        .await
        .ok();
        let outcome = (w.aws.take_writes(), holders(&w, "a").await.len());
        assert_eq!(
            outcome,
            (vec![], ENTRIES.len()),
            "round {round}:{flags} {blocks:?}"
        );
    }
    tf.plan().await.ok();
    assert_eq!(sids(&w).await, "Other P Q R");
    tf.destroy().await.ok();
    assert_eq!(
        (sids(&w).await, w.dependents().await.join(" ")),
        ("Other".into(), "other".into())
    );
}

in_both!(no_plan_is_refused_and_no_entry_is_ever_off);
