//! Request bodies.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use ensured_core::base::lenient;
use ensured_core::model::allow::Allow;
use ensured_core::records::access::Permission;
use ensured_core::records::record::Labels;

use super::LookupQuery;

/// Asks that a resource exists, and records that the consumer depends on it.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "consumer": "prod/orders", "kind": "iam_role", "name": "dynamodb-access",
    "spec": {"assume_role_policy": {"Version": "2012-10-17", "Statement": [
        {"Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}, "Action": "sts:AssumeRole"}]}}
})))]
pub struct EnsureBody {
    /// One root configuration, such as `prod/orders`.
    #[serde(with = "lenient::RequiredText")]
    pub consumer: String,
    #[serde(with = "lenient::RequiredText")]
    pub kind: String,
    #[serde(with = "lenient::RequiredText")]
    pub name: String,
    #[serde(default, with = "lenient::Text")]
    pub account: Option<String>,
    /// For regional kinds. Others ignore it.
    #[serde(default, with = "lenient::Text")]
    pub region: Option<String>,
    /// Tells apart two uses of one resource by one consumer.
    #[serde(default, with = "lenient::Text")]
    pub via: Option<String>,
    /// The block that makes the call, or `(new)` in the plan of one that has no id yet. What the holders of one dependency declare adds up.
    #[serde(default, with = "lenient::Text")]
    pub holder: Option<String>,
    /// The same text in all requests of one run of Terraform. Two holders that it applies must agree.
    #[serde(
        default,
        with = "lenient::Text",
        skip_serializing_if = "Option::is_none"
    )]
    pub run: Option<String>,
    /// The kind's settings and parts, as in the schema `Spec.KIND`. Without it the consumer only uses the resource.
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    pub spec: Value,
    /// Fields that must be absent, such as `inline_policies.admin`.
    #[serde(default, with = "lenient::List")]
    pub remove: Vec<String>,
    /// The highest version that sets a field wins it. The default is 1.
    #[serde(default, with = "lenient::Integer")]
    #[schema(minimum = 1)]
    pub spec_version: Option<i64>,
    /// A reviewed spec from the server's configuration, in place of `spec`.
    #[serde(default, with = "lenient::Text")]
    pub blueprint: Option<String>,
    /// What becomes of the parts that only this spec has, when it ends. By default entries come off at once, and
    /// other parts after the grace period. `keep` holds entries too, and `remove` takes all off at once.
    #[serde(
        default,
        with = "lenient::Text",
        skip_serializing_if = "Option::is_none"
    )]
    pub on_release: Option<String>,
    /// Globs of the consumers whose consent others need. The default is the one that creates the resource or takes it over.
    #[serde(default, with = "lenient::List", skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<String>,
    /// What others may declare without asking. It counts only from an owner.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[schema(value_type = Option<Vec<Allow>>)]
    pub allow: Value,
    /// Allows changing what the registry found and did not make.
    #[serde(default, with = "lenient::Flag")]
    pub take_over: bool,
    /// Looks at the cloud now, whatever the age of the last observation.
    #[serde(default, with = "lenient::Flag")]
    pub refresh: bool,
    /// The `repairs` of the plan's answer, or `none` if it had none. Later drift is then left, with a warning.
    /// Without it, an ensure repairs all drift in what it declares.
    #[serde(
        default,
        with = "lenient::Text",
        skip_serializing_if = "Option::is_none"
    )]
    pub repairs: Option<String>,
    /// Seconds to wait for a resource that is absent or not ready, or for an approval.
    #[serde(default, with = "lenient::Span")]
    #[schema(value_type = Option<u32>, maximum = 900)]
    pub wait: Option<Duration>,
    /// Labels for the report, such as `repository` and `owner`. `contact` is shown to all who may read the resource.
    #[serde(default, with = "lenient::Labels")]
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub source: Labels,
}

impl EnsureBody {
    /// A request that only uses the resource.
    pub fn using(consumer: &str, named: LookupQuery) -> Self {
        Self {
            consumer: consumer.to_owned(),
            kind: named.kind,
            name: named.name,
            account: named.account,
            region: named.region,
            ..Default::default()
        }
    }
}

/// Names one dependency, or one holder of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object with a kind and a name")]
pub struct ReleaseBody {
    /// Required, except in a sync's `keep`.
    #[serde(default, with = "lenient::Text")]
    pub consumer: Option<String>,
    #[serde(with = "lenient::RequiredText")]
    pub kind: String,
    #[serde(with = "lenient::RequiredText")]
    pub name: String,
    #[serde(default, with = "lenient::Text")]
    pub account: Option<String>,
    #[serde(default, with = "lenient::Text")]
    pub region: Option<String>,
    #[serde(default, with = "lenient::Text")]
    pub via: Option<String>,
    /// Without it, the whole dependency is meant.
    #[serde(default, with = "lenient::TextUnlessEmpty")]
    pub holder: Option<String>,
    /// For a release from Terraform: what would come off stays until this run ends, as another block may declare it again.
    #[serde(
        default,
        with = "lenient::Text",
        skip_serializing_if = "Option::is_none"
    )]
    pub run: Option<String>,
    /// With `run`: the block has a successor, so published values stay for it.
    #[serde(
        default,
        with = "lenient::Flag",
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub is_replaced: bool,
    /// Only says what the release would do, going by the last look at AWS.
    #[serde(
        default,
        with = "lenient::Flag",
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub dry_run: bool,
}

/// Says that a run goes on, which it must do every 45 seconds, or that it has ended.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunBody {
    #[serde(with = "lenient::RequiredText")]
    pub run: String,
    #[serde(default, with = "lenient::Flag")]
    pub has_ended: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncBody {
    #[serde(with = "lenient::RequiredText")]
    pub consumer: String,
    /// Every other dependency and holder of the consumer is released.
    pub keep: Vec<ReleaseBody>,
    #[serde(default, with = "lenient::Flag")]
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PruneBody {
    #[serde(with = "lenient::RequiredText")]
    pub kind: String,
    #[serde(with = "lenient::RequiredText")]
    pub name: String,
    #[serde(default, with = "lenient::Text")]
    pub account: Option<String>,
    #[serde(default, with = "lenient::Text")]
    pub region: Option<String>,
    /// Such as `inline_policies.pr-7`. The default is every released part.
    #[serde(default, with = "lenient::List")]
    pub parts: Vec<String>,
    #[serde(default, with = "lenient::Flag")]
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RepairBody {
    #[serde(with = "lenient::RequiredText")]
    pub kind: String,
    #[serde(with = "lenient::RequiredText")]
    pub name: String,
    #[serde(default, with = "lenient::Text")]
    pub account: Option<String>,
    #[serde(default, with = "lenient::Text")]
    pub region: Option<String>,
    #[serde(default, with = "lenient::Flag")]
    pub dry_run: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalBody {
    /// False denies the request, or ends an approval.
    #[serde(with = "lenient::Flag")]
    pub approve: bool,
    /// For the history. The consumer is shown that of a denial.
    #[serde(default, with = "lenient::Text")]
    pub reason: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RevokeBody {
    #[serde(with = "lenient::RequiredText")]
    pub kind: String,
    #[serde(with = "lenient::RequiredText")]
    pub name: String,
    #[serde(default, with = "lenient::Text")]
    pub account: Option<String>,
    #[serde(default, with = "lenient::Text")]
    pub region: Option<String>,
    /// Such as `policy_statements.ads`.
    #[serde(with = "lenient::List")]
    pub parts: Vec<String>,
    /// For the history.
    #[serde(default, with = "lenient::Text")]
    pub reason: Option<String>,
    #[serde(default, with = "lenient::Flag")]
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FreezeBody {
    #[serde(with = "lenient::RequiredText")]
    pub kind: String,
    #[serde(with = "lenient::RequiredText")]
    pub name: String,
    #[serde(default, with = "lenient::Text")]
    pub account: Option<String>,
    #[serde(default, with = "lenient::Text")]
    pub region: Option<String>,
    /// Whoever is refused reads it.
    #[serde(with = "lenient::RequiredText")]
    pub reason: String,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ThawBody {
    #[serde(with = "lenient::RequiredText")]
    pub kind: String,
    #[serde(with = "lenient::RequiredText")]
    pub name: String,
    #[serde(default, with = "lenient::Text")]
    pub account: Option<String>,
    #[serde(default, with = "lenient::Text")]
    pub region: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RenameBody {
    #[serde(with = "lenient::RequiredText")]
    pub from: String,
    #[serde(with = "lenient::RequiredText")]
    pub to: String,
    #[serde(default, with = "lenient::Flag")]
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RetireBody {
    /// A glob such as `preview/*`.
    #[serde(with = "lenient::RequiredText")]
    pub consumers: String,
    /// Only those that have not planned, applied or synced for this long: seconds, or a span such as `14d`.
    #[serde(default, with = "lenient::Span")]
    #[schema(value_type = Option<u32>)]
    pub unseen_for: Option<Duration>,
    #[serde(default, with = "lenient::Flag")]
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenBody {
    #[serde(with = "lenient::RequiredText")]
    pub name: String,
    /// The highest counts, as each includes those before it.
    #[serde(with = "lenient::List")]
    #[schema(value_type = Vec<Permission>)]
    pub permissions: Vec<String>,
    /// Globs such as `prod/*`. Required for all but `admin`.
    #[serde(default, with = "lenient::List")]
    pub consumers: Vec<String>,
    /// Globs such as `iam_role/app-*` or `staging:*`. Required for all but `admin`.
    #[serde(default, with = "lenient::List")]
    pub resources: Vec<String>,
    /// Globs for the blueprints that a `use` token may ask for.
    #[serde(default, with = "lenient::List")]
    pub blueprints: Vec<String>,
    /// Seconds, or a span such as `30d`. Without it the token lasts until it is revoked.
    #[serde(default, with = "lenient::Span")]
    #[schema(value_type = Option<u32>)]
    pub expires_in: Option<Duration>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RecoverBody {
    /// The default is `default`.
    #[serde(default, with = "lenient::Text")]
    pub account: Option<String>,
    /// Where to look for regional kinds. The default is the account's region.
    #[serde(default, with = "lenient::List")]
    pub regions: Vec<String>,
    #[serde(default, with = "lenient::Flag")]
    pub dry_run: bool,
}

/// Whether anything may be deleted from the cloud. A restored database pauses it.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Deletions {
    pub paused: bool,
}
