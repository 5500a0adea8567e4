//! `eks_cluster`: a cluster, whose node groups and access entries its consumers share.

pub mod access_entry;
pub mod node_group;
mod provider;
mod settings;

use serde_json::{Value, json};

use super::{passed_roles, readers, tags};
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::input::{as_list, check_ascii};
use crate::base::warning::{Warning, WarningCode};
use crate::base::words::bare;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Reference, Sentence, Subject};
use crate::model::object::Halt;
use crate::model::schema::{
    Declarers, Field, Life, Location, Reader, Schema, Takes, USUAL_LAG, Writing, fields,
};
use crate::model::types::Type;
use crate::model::values::{Item, Values};
use access_entry::AccessEntry;
pub use settings::LOG_TYPES;

pub const NODE_GROUPS: &str = "node_groups";
pub const ACCESS_ENTRIES: &str = "access_entries";
pub const KEY_ARN: &str = "encryption_key_arn";
pub const MODE: &str = "authentication_mode";

const POOLS: Document = Document {
    does_less: node_group::is_smaller,
    ..Document::titled("node groups")
};
const ACCESS: Document = Document {
    does_less: access_entry::gives_less,
    ..Document::titled("access entries")
};

const fn slow(name: &'static str, takes: Takes, read: Reader) -> Field {
    Field {
        writing: Writing::Slowly,
        empty_is_omitted: true,
        ..Field::setting(name, takes, read)
    }
}

/// One setting, on which all of its declarers must agree.
const fn list(name: &'static str, read: Reader) -> Field {
    Field {
        object: Some(&Type::Set(&Type::Text)),
        ..slow(name, Takes::Text, read)
    }
}

const fn fixed(name: &'static str, read: Reader) -> Field {
    Field {
        immutable: true,
        empty_is_omitted: true,
        ..Field::setting(name, Takes::Text, read)
    }
}

pub struct EksCluster;

fields! {
    pub enum ClusterField {
        /// The ARN of the role with which EKS acts for the cluster.
        Role = Field { required: true, ..fixed("role_arn", passed_roles::read) },
        /// API, API_AND_CONFIG_MAP or CONFIG_MAP. It only moves towards API, which a new cluster has.
        Mode = Field { is_one_way: true, ..slow(MODE, Takes::Text, settings::mode).or("API") },
        /// The version of Kubernetes. It only goes up, by one at a time.
        Version = Field { is_one_way: true, ..slow("version", Takes::Text, settings::version) },
        /// The control plane's subnets, in at least two zones.
        Subnets = Field { required: true, ..list("subnet_ids", settings::subnets) },
        /// More security groups for the control plane.
        SecurityGroups = Field { removable: true, ..list("security_group_ids", settings::security_groups) },
        /// Whether the API server can be reached from within its VPC.
        Private = slow("endpoint_private_access", Takes::Flag, readers::flag).or("false"),
        /// Whether it can be reached from the internet.
        Public = Field {
            written_with: Some("endpoint_private_access"),
            ..slow("endpoint_public_access", Takes::Flag, readers::flag).or("true")
        },
        /// The ranges that may reach the public endpoint.
        PublicRanges = Field {
            written_with: Some("endpoint_private_access"),
            ..list("public_access_cidrs", settings::ranges).or("0.0.0.0/0")
        },
        /// The control plane's logs that go to CloudWatch.
        Logs = Field { removable: true, ..list("enabled_cluster_log_types", settings::log_types) },
        /// ipv4 or ipv6.
        IpFamily = fixed("ip_family", settings::ip_family),
        /// The range for the addresses of Kubernetes services.
        ServiceRange = fixed("service_ipv4_cidr", settings::range),
        /// The ARN of a KMS key of your own for the cluster's data.
        Key = fixed(KEY_ARN, readers::key_arn),
        /// Who may do what in the cluster, by a key of your own. A new cluster lets nobody in.
        AccessEntries = Field {
            named_by: Some(access_entry::name),
            grants: true,
            ..Field::children(ACCESS_ENTRIES, readers::label, &access_entry::TYPE, access_entry::read, &ACCESS)
        },
        /// Managed node groups, by name. One changes in place where EKS can, and is else replaced with no gap.
        NodeGroups = Field {
            writing: Writing::Slowly,
            meaning: Some(node_group::meaning),
            attachment: true,
            ..Field::children(NODE_GROUPS, node_group::check_key, &node_group::TYPE, node_group::read, &POOLS)
        },
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "eks_cluster",
    about: "An EKS cluster, with its node groups and access entries.",
    named: "The cluster's name.",
    outputs: &[
        ("arn", "Its ARN."),
        ("name", "Its name."),
        (
            "endpoint",
            "The API server's URL, which is unknown until it exists.",
        ),
        (
            "certificate_authority_data",
            "The API server's certificate authority, in Base64.",
        ),
        (
            "oidc_issuer",
            "The URL that issues its service accounts' tokens.",
        ),
        (
            "cluster_security_group_id",
            "The security group that EKS has made for it.",
        ),
    ],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(provider::FORM),
};

/// `chosen` are those that AWS chooses, in their order.
pub fn outputs(arn: &str, name: &str, chosen: [Option<&str>; 4]) -> Outputs {
    let values = [Some(arn), Some(name)].into_iter().chain(chosen);
    (SCHEMA.outputs.iter().zip(values))
        .map(|((name, _), value)| (name.to_string(), json!(value)))
        .collect()
}

/// Each role that it hands out, and where that stands.
fn roles(values: &Values) -> impl Iterator<Item = (String, &str)> {
    let of_nodes = values
        .parts(NODE_GROUPS)
        .map(|(key, it)| (format!("{NODE_GROUPS}.{key}"), bare(&it["node_role_arn"])));
    (values
        .text("role_arn")
        .map(|arn| ("role_arn".to_owned(), arn)))
    .into_iter()
    .chain(of_nodes)
}

fn tell_of_access(Change { field, from, to }: &Change) -> Vec<Sentence> {
    let (principal, [had, has]) = (
        field.part(),
        [from, to].map(|it| AccessEntry::of(it).rights()),
    );
    let only_in =
        |a: &[String], b: &[String]| Vec::from_iter(a.iter().filter(|it| !b.contains(it)).cloned());
    let gained = only_in(&has, &had)
        .into_iter()
        .map(|it| Sentence::giving(format!("{principal} gains {it}.")));
    let lost = only_in(&had, &has)
        .into_iter()
        .map(|it| Sentence::taking(format!("{principal} loses {it}.")));
    let comes = from
        .is_null()
        .then(|| Sentence::giving(format!("{principal} may sign in to the cluster.")));
    let goes = to
        .is_null()
        .then(|| Sentence::taking(format!("{principal} may no longer sign in to the cluster.")));
    comes
        .into_iter()
        .chain(gained)
        .chain(lost)
        .chain(goes)
        .collect()
}

/// For a cluster whose `status` is this.
pub fn halt(status: &str) -> Option<Halt> {
    match status {
        "DELETING" => Some(Halt::PendingDeletion(
            "AWS is deleting it now, which cannot be cancelled.".into(),
        )),
        "FAILED" => Some(Halt::Disabled(
            "AWS shows it as failed. Its health in the EKS console has the cause.".into(),
        )),
        _ => None,
    }
}

impl Kind for EksCluster {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn admits(&self, part: &Item) -> Option<(String, Vec<String>)> {
        let rights = || {
            [
                vec!["sign in".to_owned()],
                AccessEntry::of(&part.value).rights(),
            ]
            .concat()
        };
        (part.address.field() == ACCESS_ENTRIES).then(|| (part.address.part().to_owned(), rights()))
    }

    fn unseen_access(&self) -> Option<&'static str> {
        Some("The aws-auth ConfigMap, and what the cluster's own RBAC gives a group")
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        check_ascii(typed, 1..=100, "_-")?;
        match typed.starts_with(['_', '-']) {
            true => Err("must start with a letter or a digit.".into()),
            false => Ok(typed.to_owned()),
        }
    }

    fn predict(&self, account: &Account, identity: &Identity, _path: &str) -> Outputs {
        let arn = account.arn(
            "eks",
            identity.region.as_deref(),
            &format!("cluster/{}", identity.name),
        );
        outputs(&arn, &identity.name, [None; 4])
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        arn.resource
            .strip_prefix("cluster/")
            .filter(|_| arn.service == "eks")
            .map(str::to_owned)
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        tags::check_count(values)
    }

    fn check_result(&self, _name: &str, values: &Values) -> Result<()> {
        if *values.get("endpoint_public_access") == false
            && *values.get("endpoint_private_access") != true
        {
            return Err(Error::invalid(
                "spec.endpoint_public_access",
                "cannot be off unless `endpoint_private_access` is on.",
            ));
        }
        match values.text(MODE) == Some("CONFIG_MAP")
            && values.parts(ACCESS_ENTRIES).next().is_some()
        {
            true => Err(Error::invalid(
                "spec.authentication_mode",
                "must be API_AND_CONFIG_MAP or API for `access_entries`.",
            )),
            false => Ok(()),
        }
    }

    fn check_change(&self, Change { field, from, to }: &Change) -> Result<()> {
        let checked = match field.field() {
            "version" | MODE => settings::check_step(from, to),
            _ => Ok(()),
        };
        checked.map_err(|why| Error::invalid(&format!("spec.{field}"), why))
    }

    /// EKS takes them only for a cluster that is active.
    fn for_create(&self, _account: &Account, _name: &str, values: &Values) -> Values {
        values.only(|key| !SCHEMA.has(key, |field| field.document.is_some()))
    }

    fn guard(
        &self,
        account: &Account,
        name: &str,
        values: &Values,
        subject: Subject,
    ) -> Result<()> {
        roles(values)
            .try_for_each(|(field, arn)| passed_roles::check(account, &field, arn, subject))?;
        let guard = account.guardrails.on(&SCHEMA, name);
        values
            .parts(ACCESS_ENTRIES)
            .try_for_each(|(principal, _)| guard.check_admitted(account, principal))
    }

    fn effect(&self, change: &Change) -> Effect {
        Effect::narrows_if(match change.field.field() {
            ACCESS_ENTRIES => {
                change.is_removal()
                    || (!change.from.is_null()
                        && access_entry::gives_less(&change.to, &change.from))
            }
            NODE_GROUPS => change.is_removal(),
            _ => false,
        })
    }

    fn outsider_in(&self, account: &Account, name: &str, change: &Change) -> Option<String> {
        let gives =
            change.field.field() == ACCESS_ENTRIES && self.effect(change) != Effect::Narrows;
        let guard = gives.then(|| account.guardrails.on(&SCHEMA, name))?;
        guard.outsider_admitted(account, change.field.part())
    }

    fn tell(&self, change: &Change, is_new: bool) -> Vec<Sentence> {
        let Change { field, from, to } = change;
        let listed = |ranges| Vec::from_iter(as_list(ranges).iter().map(bare)).join(", ");
        let text = match field.field() {
            NODE_GROUPS => return vec![node_group::tell(field.part(), from, to)],
            ACCESS_ENTRIES => return tell_of_access(change),
            _ if is_new => return Vec::new(),
            "version" => format!(
                "The control plane goes to Kubernetes {}, for good. Its node groups stay as they are.",
                bare(to)
            ),
            MODE if to == "API" => {
                "Whoever is only in the aws-auth ConfigMap loses the cluster, for good.".to_owned()
            }
            "public_access_cidrs" => format!(
                "The public endpoint answers {}, in place of {}. Nodes outside those need the private endpoint.",
                listed(to),
                listed(from)
            ),
            "endpoint_public_access" if *to == true => {
                return vec![Sentence::giving(
                    "The API server can be reached from the internet.",
                )];
            }
            "endpoint_public_access" => {
                "The API server can no longer be reached from the internet.".to_owned()
            }
            _ => return Vec::new(),
        };
        vec![Sentence::taking(text)]
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        let passed = roles(values).filter_map(|(_, arn)| passed_roles::reference(arn));
        let admitted = values
            .parts(ACCESS_ENTRIES)
            .filter_map(|(principal, _)| passed_roles::reference(principal));
        passed
            .chain(admitted.map(|it| Reference {
                passes_rights: false,
                ..it
            }))
            .collect()
    }

    fn caution(&self, Change { field, from, to }: &Change) -> Option<Warning> {
        let loss = match () {
            _ if field.field() != NODE_GROUPS || Value::is_null(from) || to.is_null() => {
                return None;
            }
            _ if !node_group::needs_successor(from, to).is_empty() => {
                "is replaced. Its successor is active first, and then its pods move and its nodes' disks go"
            }
            _ if to["max_size"].as_i64() < from["max_size"].as_i64() => {
                "gets a lower `max_size`. EKS ends any nodes above it, whatever their pods' disruption budgets"
            }
            _ => return None,
        };
        Some(WarningCode::DataLoss.saying(format!("`{field}` {loss}.")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn admitting(consumer: &str, principal: &str) -> Job {
        team(
            consumer,
            SCHEMA.kind,
            json!({ACCESS_ENTRIES: {"own": {"principal_arn": principal, "kubernetes_groups": "dev"}}}),
        )
    }

    #[test]
    fn a_plan_says_which_change_replaces_a_group_and_none_replaces_the_cluster() {
        let mut world = World::after([cluster("a", "a=small")]);
        assert_eq!(
            world.plan(&cluster("a", "a=large")).ok().codes(),
            ["data_loss"]
        );
        let spec = json!({"role_arn": role_arn("other")});
        world
            .plan(&job("b", SCHEMA.kind, 2, spec, &[]))
            .refused(Code::ImmutableField);
    }

    #[test]
    fn a_version_is_neither_skipped_nor_taken_back() {
        let at = |version: &str| job("b", SCHEMA.kind, 1, json!({"version": version}), &[]);
        let mut world = World::after([cluster("a", ""), at("1.31")]);
        world.plan(&at("1.33")).refused(Code::Invalid);
        world.ensure(&at("1.32")).does(Action::Update);
        world.plan(&at("1.31")).refused(Code::Invalid);
        world.ensure(&job("b", SCHEMA.kind, 1, json!({}), &[])).ok();
        assert_eq!(world.holds("version"), "1.32");
    }

    #[test]
    fn an_entry_needs_an_owners_consent_and_an_outsiders_an_admins() {
        let mut world = World::after([cluster("a", "")]);
        let own = role_arn("b");
        assert_eq!(
            world.asks(&admitting("b", &own)),
            [format!("Owner Declare access_entries.{own}")]
        );
        let needs = world.asks(&admitting("c", "arn:aws:iam::999999999999:role/c"));
        assert!(
            needs.iter().any(|it| it.starts_with("Admin LetOutsiderIn")),
            "{needs:?}"
        );
    }

    #[test]
    fn nodes_get_neither_the_services_role_nor_a_powerful_one_unasked() {
        let with_role = |name: &str| {
            let group = json!({"node_role_arn": role_arn(name), "subnet_ids": "subnet-a", "min_size": 0, "max_size": 1});
            job("b", SCHEMA.kind, 1, json!({NODE_GROUPS: {"b": group}}), &[])
        };
        let mut world = World::after([cluster("a", "")]);
        world.plan(&with_role("ensured")).refused(Code::Guardrail);
        assert_eq!(
            world.asks(&with_role("Power")),
            ["Admin HandOut node_groups.b"]
        );
    }

    #[test]
    fn the_endpoints_settings_change_together_so_that_no_node_is_cut_off() {
        let spec = json!({"endpoint_private_access": true, "endpoint_public_access": true, "public_access_cidrs": "192.0.2.0/24"});
        let trace = World::after([cluster("a", "")])
            .ensure(&job("b", SCHEMA.kind, 1, spec, &[]))
            .trace;
        assert_eq!((trace.writes.len(), trace.name_checks.len()), (3, 1));
    }

    #[test]
    fn it_is_never_collected() {
        let mut world = World::after([cluster("a", "a=small")]);
        world.release("a").ok();
        world.wait(2 * GRACE).reconcile().ok();
        assert!(world.cloud.is_some() && world.groups().is_empty());
    }
}
