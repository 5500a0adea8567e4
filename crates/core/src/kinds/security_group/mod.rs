//! `security_group`: a group in a VPC, whose rules its consumers share.

mod provider;
pub mod rule;

use serde_json::{Value, json};

use super::{readers, tags};
use crate::base::error::Result;
use crate::base::input::{self, check_ascii};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Sentence};
use crate::model::schema::{
    Declarers, Field, Life, Location, Schema, Takes, USUAL_LAG, Writing, fields,
};
use crate::model::terraform::{Form, Home};
use crate::model::values::{Item, Values};
use rule::Rule;

pub const INGRESS: &str = "ingress_rules";
pub const EGRESS: &str = "egress_rules";
const PUNCTUATION: &str = "._-:/()#,@[]+=&;{}!$*";

const INBOUND: Document = Document::titled("inbound rules");
const OUTBOUND: Document = Document::titled("outbound rules");

const fn rules(name: &'static str, document: &'static Document) -> Field {
    Field {
        named_by: Some(rule::name),
        meaning: Some(rule::meaning),
        grants: true,
        writing: Writing::AtOnce,
        ..Field::children(name, readers::label, &rule::TYPE, rule::read, document)
    }
}

pub struct SecurityGroup;

fields! {
    pub enum GroupField {
        /// The group's description.
        Description = Field {
            immutable: true,
            empty_is_omitted: true,
            ..Field::setting("description", Takes::Text, read_description).or("Managed by ensured")
        },
        /// What may come in, by a key of your own. The same rule under two keys is one rule.
        Ingress = rules(INGRESS, &INBOUND),
        /// What may go out, in the same way. A new group lets nothing out.
        Egress = rules(EGRESS, &OUTBOUND),
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "security_group",
    about: "A security group, with its rules.",
    named: "VPC_ID/NAME: the VPC's id, and the group's name.",
    outputs: &[
        ("arn", "Its ARN, which is unknown until it exists."),
        (
            "security_group_id",
            "Its id, which is unknown until it exists.",
        ),
    ],
    location: Location::Regional,
    names_ignore_case: true,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        name_attributes: &["vpc_id", "name"],
        name_abouts: &["The VPC's id.", "The group's name."],
        import_id: Some("security_group_id"),
        output_aliases: &[("id", "security_group_id")],
        computed: &["owner_id"],
        home: Home::State,
        id_output: Some("security_group_id"),
        children: provider::CHILDREN,
        ..Form::new("aws_security_group", "security-group")
    }),
};

fn check_text(text: &str) -> Result<(), String> {
    check_ascii(text, 1..=255, &format!("{PUNCTUATION} "))
}

fn read_description(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    check_text(text.trim()).map(|()| text.trim().into())
}

pub fn outputs(arn: Option<&str>, id: Option<&str>) -> Outputs {
    Outputs::from_iter([
        ("arn".into(), json!(arn)),
        ("security_group_id".into(), json!(id)),
    ])
}

impl Kind for SecurityGroup {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn admits(&self, part: &Item) -> Option<(String, Vec<String>)> {
        let rule = Rule::of(&part.value);
        (part.address.field() == INGRESS).then(|| {
            (
                rule.peer().to_owned(),
                vec![format!("connect on {}", rule.traffic())],
            )
        })
    }

    fn unseen_access(&self) -> Option<&'static str> {
        Some("The other security groups of its members, and network ACLs")
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        let (vpc, name) = typed
            .split_once('/')
            .ok_or("must be VPC_ID/NAME, as in vpc-0a1b2c3d/databases.")?;
        let (vpc, name) = (readers::ec2_id("vpc", vpc)?, name.trim());
        check_ascii(name, 1..=255, PUNCTUATION).map_err(|why| format!("the group's name {why}"))?;
        match name.to_lowercase().starts_with("sg-") {
            true => Err(
                "must end in the group's name, which cannot start with sg-, and not in its id."
                    .into(),
            ),
            false => Ok(format!("{vpc}/{name}")),
        }
    }

    fn predict(&self, _account: &Account, _identity: &Identity, _path: &str) -> Outputs {
        outputs(None, None)
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        tags::check_count(values)
    }

    fn given_unasked(&self) -> &'static [&'static str] {
        &["egress_rules.all:0.0.0.0/0", "egress_rules.all:::/0"]
    }

    fn effect(&self, change: &Change) -> Effect {
        Effect::narrows_if(change.is_removal() && change.field.field() != "tags")
    }

    fn exposes(&self, change: &Change) -> Option<String> {
        let rule = Some(Rule::of(&change.to)).filter(|_| change.field.field() == INGRESS)?;
        let whom = match &rule.prefix_list_id {
            Some(list) => format!("{list}, which may hold the whole internet"),
            None if rule.is_for_the_internet() => format!("the internet ({})", rule.peer()),
            None => return None,
        };
        Some(format!("open {} to {whom}", rule.traffic()))
    }

    fn tell(&self, change: &Change, _is_new: bool) -> Vec<Sentence> {
        let is_inbound = match change.field.field() {
            INGRESS => true,
            EGRESS => false,
            _ => return Vec::new(),
        };
        let reach = |entry: &Value, verb: &str| {
            let rule = Rule::of(entry);
            let peer = match rule.peer() {
                rule::ITSELF => "each other member".to_owned(),
                range if rule.is_for_the_internet() => format!("the internet ({range})"),
                peer => peer.to_owned(),
            };
            match is_inbound {
                true => format!("Traffic from {peer} {verb} come in on {}.", rule.traffic()),
                false => format!("Traffic to {peer} {verb} go out on {}.", rule.traffic()),
            }
        };
        Sentence::for_each_side(
            change,
            |it| reach(it, "may"),
            |it| reach(it, "may no longer"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn opening(consumer: &str, key: &str, from: &str) -> Job {
        let member = match from {
            _ if from.contains(':') => "cidr_ipv6",
            _ if from.starts_with("pl-") => "prefix_list_id",
            _ => "cidr_ipv4",
        };
        let rule =
            json!({"ip_protocol": "tcp", "from_port": 5432, member: from, "description": key});
        job(consumer, SCHEMA.kind, 1, json!({INGRESS: {key: rule}}), &[])
    }

    #[test]
    fn one_rule_under_two_keys_stays_until_its_last_declarer_leaves() {
        let mut world = World::after([opening("a", "orders", "10.0.0.0/16")]);
        world
            .ensure(&opening("b", "billing", "10.0.9.9/16"))
            .does(Action::Join);
        assert_eq!(world.release("a").trace.writes.len(), 0);
        assert_eq!(world.release("b").trace.writes.len(), 1);
    }

    #[test]
    fn only_an_admin_opens_a_port_to_the_internet_or_a_large_part_of_it() {
        for from in ["0.0.0.0/0", "128.0.0.0/1", "::/0", "2000::/3", "pl-1a"] {
            let needs = World::of(SCHEMA.kind).asks(&opening("a", "all", from));
            assert_eq!(
                needs,
                [format!("Admin LetOutsiderIn {INGRESS}.tcp:5432:{from}")]
            );
        }
        for from in ["10.0.0.0/8", "203.0.113.0/24", "fd00::/8"] {
            World::of(SCHEMA.kind)
                .ensure(&opening("a", "some", from))
                .does(Action::Create);
        }
    }

    #[test]
    fn another_teams_rule_needs_an_owners_consent() {
        let mut world = World::after([opening("a", "a", "10.0.0.0/16").by_team()]);
        let needs = world.asks(&opening("b", "b", "10.1.0.0/16").by_team());
        assert_eq!(needs, ["Owner Declare ingress_rules.tcp:5432:10.1.0.0/16"]);
    }
}
