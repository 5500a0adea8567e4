//! `lb_listener`: an application load balancer's listener, whose rules its consumers share.

pub mod order;
mod precedence;
mod provider;
pub mod rule;

use serde_json::{Value, json};

use super::readers;
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::input::check_ascii;
use crate::base::words::bare;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Sentence, Subject};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, USUAL_LAG, fields};
use crate::model::terraform::Form;
use crate::model::values::Values;
use order::Placed;
use rule::Rule;

pub const RULES: &str = "rules";
/// A rule has no name in AWS.
pub const KEY_TAG: &str = "ensured:key";
/// Each is compared with all others. AWS allows a load balancer 100 unless it is asked for more.
const MOST_RULES: usize = 300;

const ROUTING: Document = Document {
    clash: precedence::clash,
    keeps_to: Some(rule::keeps_to),
    ..Document::titled("rules")
};

pub struct LbListener;

fields! {
    pub enum ListenerField {
        /// Rules that forward requests to a target group, by a key of your own. The registry puts the narrower first.
        Rules = Field::children(RULES, check_key, &rule::TYPE, rule::read, &ROUTING),
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "lb_listener",
    about: "The rules of an application load balancer's listener, which is itself made elsewhere.",
    named: "The listener's ARN.",
    outputs: &[
        ("arn", "Its ARN."),
        ("load_balancer_arn", "Its load balancer's ARN."),
    ],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::Found,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        name_attributes: &["arn"],
        variables: &[("arn", "listener_arn")],
        children: &[provider::CHILD],
        ..Form::new("aws_lb_listener", "lb-listener")
    }),
};

pub fn check_key(key: &str) -> Result<(), String> {
    check_ascii(key, 1..=64, "._-/")
}

/// For a rule that has no [`KEY_TAG`].
pub fn foreign_key(rule_arn: &str) -> String {
    format!("rule-{}", rule_arn.rsplit('/').next().unwrap_or_default())
}

pub fn outputs(arn: &str) -> Outputs {
    let balancer =
        arn.rsplit_once('/')
            .unwrap_or_default()
            .0
            .replacen(":listener/", ":loadbalancer/", 1);
    Outputs::from_iter([
        ("arn".into(), json!(arn)),
        ("load_balancer_arn".into(), json!(balancer)),
    ])
}

fn check_count(count: usize) -> Result<()> {
    match count > MOST_RULES {
        true => Err(Error::invalid(
            "spec.rules",
            format!("{count} rules are over the limit of {MOST_RULES}."),
        )),
        false => Ok(()),
    }
}

impl Kind for LbListener {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        let arn = readers::arn_of("elasticloadbalancing", typed);
        match Vec::from_iter(arn.iter().flat_map(|arn| arn.resource.split('/')))[..] {
            ["listener", "app", _, _, _] => Ok(typed.to_owned()),
            ["listener", ..] => Err("must be a listener of an application load balancer.".into()),
            _ => Err("must be a listener's ARN, as in arn:aws:elasticloadbalancing:REGION:ACCOUNT:listener/app/NAME/ID/ID.".into()),
        }
    }

    fn region_in<'a>(&self, name: &'a str) -> Option<&'a str> {
        Some(Arn::parse(name)?.region)
    }

    fn predict(&self, _account: &Account, identity: &Identity, _path: &str) -> Outputs {
        outputs(&identity.name)
    }

    fn explain_absence(&self, identity: &Identity, _lacking: &[&str]) -> String {
        format!(
            "{identity} does not exist, and the registry never makes a listener. Check the ARN and `account`."
        )
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        let Arn {
            partition,
            service,
            region,
            account,
            resource,
        } = arn;
        self.read_name(&format!(
            "arn:{partition}:{service}:{region}:{account}:{resource}"
        ))
        .ok()
    }

    fn guard(
        &self,
        account: &Account,
        name: &str,
        values: &Values,
        subject: Subject,
    ) -> Result<()> {
        match Arn::parse(name).filter(|arn| arn.account != account.id) {
            _ if subject == Subject::Result => Ok(()),
            Some(arn) => Err(Error::invalid(
                "account",
                format!("is {}, and the listener is in {}.", account.id, arn.account),
            )),
            None => check_count(values.parts(RULES).count()),
        }
    }

    /// So that a pinned rule which changes its key comes off first.
    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        let mut pins = Vec::from_iter(
            values
                .parts(RULES)
                .filter_map(|(_, it)| it["priority"].as_i64()),
        );
        pins.sort_unstable();
        match pins.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Error::invalid(
                "spec.rules",
                format!("two rules have the priority {}.", pair[0]),
            )),
            None => Ok(()),
        }
    }

    fn check_result(&self, _name: &str, values: &Values) -> Result<()> {
        let placed = |(key, entry): (&str, &Value)| Placed {
            key: key.to_owned(),
            rule: Rule::of(entry),
            at: None,
        };
        let all = Vec::from_iter(values.parts(RULES).map(placed));
        check_count(all.len())?;
        order::arrange(&all)
            .map(drop)
            .map_err(|why| Error::invalid("spec", why))
    }

    fn effect(&self, change: &Change) -> Effect {
        Effect::narrows_if(change.is_removal())
    }

    fn tell(&self, change: &Change, _is_new: bool) -> Vec<Sentence> {
        let unpinned = |entry| Rule {
            priority: None,
            misplaced: false,
            ..Rule::of(entry)
        };
        if unpinned(&change.from) == unpinned(&change.to) {
            let place = change.to["priority"]
                .as_i64()
                .map_or("its place by narrowness".into(), |it| {
                    format!("the priority {it}")
                });
            return vec![Sentence::taking(format!(
                "The rule for {} takes {place}.",
                Rule::of(&change.to).requests()
            ))];
        }
        let route = |entry: &Value, verb| {
            let group = bare(&entry["target_group_arn"])
                .split('/')
                .nth(1)
                .unwrap_or("its action");
            format!(
                "Requests for {} {verb} to {group}.",
                Rule::of(entry).requests()
            )
        };
        Sentence::for_each_side(change, |it| route(it, "go"), |it| route(it, "no longer go"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn routing(consumer: &str, paths: &[&str], priority: Option<i64>) -> Job {
        let group =
            format!("arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/{consumer}/1");
        let rule = json!({"path_patterns": paths, "target_group_arn": group, "priority": priority});
        job(
            consumer,
            SCHEMA.kind,
            1,
            json!({RULES: {consumer: rule}}),
            &[],
        )
    }

    fn shared(first: Job) -> World {
        let mut world = World::of(SCHEMA.kind);
        world.make_by_hand();
        world.ensure(&first.taking_over()).ok();
        world
    }

    #[test]
    fn it_is_never_made_or_deleted() {
        let asking = routing("a", &["/a"], None);
        assert!(
            World::of(SCHEMA.kind)
                .ensure(&asking)
                .refused(Code::NotFound)
                .contains("never makes")
        );
        let mut world = shared(asking);
        world.release("a").ok();
        world.wait(2 * GRACE).reconcile().ok();
        world.delete().ok();
        assert!(
            world.record.is_none() && world.cloud.is_some_and(|it| it.values == Values::default())
        );
    }

    #[test]
    fn a_rule_that_equals_anothers_or_could_never_match_is_refused() {
        let mut world = shared(routing("a", &["/a/*", "/a/b/c"], Some(1)));
        for (paths, priority, words) in [
            (&["/z", "/a/**"][..], None, "both are for the path /a/*"),
            (&["/a/b/*"], None, "no order serves both"),
            (&["/a/x"], Some(2), "could never match"),
            (&["/z"], Some(1), "both have the priority 1"),
        ] {
            let why = world
                .plan(&routing("b", paths, priority))
                .refused(Code::SpecConflict);
            assert!(why.contains(words), "{why}");
        }
        let why = world
            .plan(&routing("b", &["/a/x"], None))
            .refused(Code::Invalid);
        assert!(why.contains("no free priority"), "{why}");
    }

    #[test]
    fn no_rule_gets_round_a_foreign_login() {
        let mut world = shared(routing("a", &["/a"], None));
        world.set_by_hand("rules.rule-1", json!({"path_patterns": ["/admin/*"], "priority": 100, "other_actions": true, "guards": true}));
        for (paths, priority) in [
            ("/admin/reports", None),
            ("/admin/reports", Some(5)),
            ("/*", Some(5)),
        ] {
            let why = world
                .plan(&routing("b", &[paths], priority).refreshing())
                .refused(Code::SpecConflict);
            assert!(why.contains("asks for a login"), "{why}");
        }
        world
            .plan(&routing("b", &["/*.png"], None))
            .does(Action::Update);
    }

    #[test]
    fn an_owner_can_hold_each_team_to_its_own_paths() {
        let owner = routing("owner", &["/*"], None)
            .allowing(json!([{"consumers": "*", "fields": [RULES], "prefix": "{consumer}/"}]));
        let mut world = shared(owner);
        world
            .ensure(&routing("a", &["/a/*"], None).by_team())
            .does(Action::Update);
        assert_eq!(
            world.asks(&routing("b", &["/a/login"], None).by_team()),
            ["Owner Declare rules.b"]
        );
    }
}
