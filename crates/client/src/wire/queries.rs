//! Query strings.

use std::time::Duration;

use ensured_core::model::identity::Identity;
use ensured_core::records::approval::ApprovalStatus;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;
use uuid::Uuid;

use ensured_core::base::lenient;
use ensured_core::records::record::Origin;
use ensured_core::records::record::Status;
use ensured_core::report::findings::FindingCode;
use ensured_core::report::graph::Format;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LookupQuery {
    pub kind: String,
    pub name: String,
    pub account: Option<String>,
    pub region: Option<String>,
    /// Seconds to wait until it is ready.
    #[serde(default, with = "lenient::Span")]
    #[param(value_type = Option<u32>, maximum = 900)]
    pub wait: Option<Duration>,
    /// For a caller that only inspects it. Any other lookup of an unused resource starts its grace period again.
    #[serde(default, with = "lenient::Flag")]
    pub peek: bool,
}

impl From<&Identity> for LookupQuery {
    fn from(identity: &Identity) -> Self {
        Self {
            kind: identity.kind.clone(),
            name: identity.name.clone(),
            account: Some(identity.account.clone()),
            region: identity.region.clone(),
            ..Default::default()
        }
    }
}

#[derive(Debug, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ArnQuery {
    pub kind: String,
    pub name: String,
    /// The path that it would be created with.
    pub path: Option<String>,
    /// The blueprint that it would be created from, whose path then counts.
    pub blueprint: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
    /// Seconds to wait for it to exist before predicting.
    #[serde(default, with = "lenient::Span")]
    #[param(value_type = Option<u32>, maximum = 900)]
    pub wait: Option<Duration>,
}

/// Declares a list's query, with the paging that all lists share.
macro_rules! list_query {
    ($name:ident { $($members:tt)* }) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
        #[serde(deny_unknown_fields)]
        #[into_params(parameter_in = Query)]
        pub struct $name {
            $($members)*
            /// The default is 100.
            #[serde(default, with = "lenient::Integer")]
            #[param(minimum = 1, maximum = 1000)]
            pub limit: Option<i64>,
            /// The `next_cursor` of the page before.
            pub cursor: Option<String>,
        }
    };
}

/// Which part of a list to give, and how far to count it.
#[derive(Clone, Copy, Default)]
pub struct Paging {
    pub limit: Option<i64>,
    pub offset: Option<i64>,
    pub count: Option<i64>,
}

/// The query of a list that can be counted.
pub trait Counted {
    fn paging(&self) -> Paging;
    fn with_paging(self, paging: Paging) -> Self;
}

macro_rules! counted_query {
    ($name:ident { $($members:tt)* }) => {
        list_query!($name {
            $($members)*
            /// Skips this many items. A `cursor` is quicker.
            #[serde(default, with = "lenient::Integer")]
            #[param(minimum = 0)]
            pub offset: Option<i64>,
            /// Counts the items from `cursor` on, up to this many, for `total` and `hidden`.
            #[serde(default, with = "lenient::Integer")]
            #[param(minimum = 1)]
            pub count: Option<i64>,
        });

        impl Counted for $name {
            fn paging(&self) -> Paging {
                Paging { limit: self.limit, offset: self.offset, count: self.count }
            }

            fn with_paging(self, Paging { limit, offset, count }: Paging) -> Self {
                Self { limit, offset, count, ..self }
            }
        }
    };
}

macro_rules! plain_query {
    ($name:ident { $($members:tt)* }) => {
        #[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
        #[serde(deny_unknown_fields)]
        #[into_params(parameter_in = Query)]
        pub struct $name { $($members)* }
    };
}

/// The list of resources and the graph take the same filters.
macro_rules! with_resource_filters {
    ($declare:ident, $name:ident { $($members:tt)* }) => {
        $declare!($name {
            pub kind: Option<String>,
            pub account: Option<String>,
            pub region: Option<String>,
            /// Deleted resources are listed only when asked for.
            pub status: Option<Status>,
            pub origin: Option<Origin>,
            /// Text that the name contains, in any case.
            pub q: Option<String>,
            /// Text in the name, the ARN, or a dependent's owner or contact, in any case. Or its id, or a URL or an ARN of something in it.
            pub search: Option<String>,
            /// The `owner` label of some dependency, exactly.
            pub owner: Option<String>,
            /// A dependent's owner, in any case. If there is no such owner, a part of one.
            pub owned_by: Option<String>,
            /// Only those that differ from their spec.
            #[serde(default, with = "lenient::Flag")]
            #[param(required = false)]
            pub drifted: bool,
            /// Only those that name this resource, directly or not.
            pub needs: Option<Uuid>,
            /// Only those in which others name something that this consumer declares.
            pub waits_on: Option<String>,
            $($members)*
        });

        impl $name {
            /// The list that has these filters and nothing else.
            pub fn filters(&self) -> ResourceQuery {
                let Self { kind, account, region, status, origin, q, search, owner, owned_by, drifted, needs, waits_on, .. } =
                    self.clone();
                ResourceQuery {
                    kind, account, region, status, origin, q, search, owner, owned_by, drifted, needs, waits_on,
                    ..Default::default()
                }
            }

            pub fn has_filters(&self) -> bool {
                self.filters() != ResourceQuery::default()
            }
        }
    };
}

with_resource_filters!(counted_query, ResourceQuery {
    /// Sorts by the number of dependents, the highest first.
    #[serde(default, with = "lenient::Flag")]
    #[param(required = false)]
    pub most_used: bool,
});

counted_query!(DependencyQuery {
    pub resource_id: Option<Uuid>,
    pub consumer: Option<String>,
    /// Only those that declare a field in which a higher version is in force.
    #[serde(default, with = "lenient::Flag")]
    #[param(required = false)]
    pub behind: bool,
    /// Only those that declare this field of `resource_id`, such as `tags.Env`.
    pub declares: Option<String>,
    #[serde(default, with = "lenient::Integer")]
    pub spec_version: Option<i64>,
    /// Text in the consumer's name, owner or contact, in any case.
    pub search: Option<String>,
    /// The consumer's owner, in any case. If there is no such owner, a part of one.
    pub owned_by: Option<String>,
});

counted_query!(ConsumerQuery {
    /// Text that the name contains, in any case.
    pub q: Option<String>,
    /// Text in the name, the owner or the contact, in any case.
    pub search: Option<String>,
    /// The owner, exactly.
    pub owner: Option<String>,
    /// The owner, in any case. If there is no such owner, a part of one.
    pub owned_by: Option<String>,
    /// Only those not seen for this many seconds.
    #[serde(default, with = "lenient::Span")]
    #[param(value_type = Option<u32>)]
    pub unseen_for: Option<Duration>,
    /// Only those that depend on this resource, directly or through references.
    pub needs: Option<Uuid>,
    /// Only those that must be destroyed before this consumer, as in the order.
    pub waits_on: Option<String>,
    /// Only this consumer.
    pub name: Option<String>,
});

counted_query!(EventQuery {
    pub resource_id: Option<Uuid>,
    pub consumer: Option<String>,
    pub action: Option<String>,
    /// Text in the name of the token or the person, in any case.
    pub actor: Option<String>,
});

counted_query!(FindingQuery {
    pub code: Option<FindingCode>,
    pub account: Option<String>,
    pub resource_id: Option<Uuid>,
    /// Only those of what this consumer depends on.
    pub consumer: Option<String>,
});

list_query!(ApprovalQuery {
    /// The default is `pending`.
    pub status: Option<ApprovalStatus>,
    pub resource_id: Option<Uuid>,
    /// Only those that this consumer has made.
    pub consumer: Option<String>,
});

list_query!(TokenQuery {});

with_resource_filters!(plain_query, GraphQuery {
    /// The default is `json`.
    pub format: Option<Format>,
    /// Only this resource, all that it names, and all that would break without it.
    pub resource_id: Option<Uuid>,
    /// Only this consumer, all that it needs, the resources that name what it declares, and the consumers that wait on it.
    pub consumer: Option<String>,
});

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OrderQuery {
    /// Only this consumer and those that must go before it.
    pub consumer: Option<String>,
    /// The order for destroying.
    #[serde(default, with = "lenient::Flag")]
    #[param(required = false)]
    pub destroy: bool,
}

#[derive(Debug, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DetailQuery {
    /// Looks at the cloud first.
    #[serde(default, with = "lenient::Flag")]
    #[param(required = false)]
    pub refresh: bool,
}

#[derive(Debug, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeleteQuery {
    /// Drops the record and leaves the cloud object.
    #[serde(default, with = "lenient::Flag")]
    #[param(required = false)]
    pub forget: bool,
}

plain_query!(AccessQuery {
    /// The most roles to list. The default is 100.
    #[serde(default, with = "lenient::Integer")]
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<i64>,
});
