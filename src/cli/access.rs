//! `ensured access`: who can reach a resource.

use anyhow::Result;
use ensured_client::wire::AccessQuery;
use ensured_core::base::words;
use ensured_core::report::access::Right;

use super::client::Client;
use super::output::{line, table};
use super::target::Target;

const MOST_ROLES: i64 = 1000;

fn row(right: &Right) -> [String; 6] {
    let holder = right
        .held_by
        .as_ref()
        .map(|it| format!("{it}: "))
        .unwrap_or_default();
    [
        right.principal.clone(),
        right.deeds(),
        right
            .condition
            .as_ref()
            .map(words::show)
            .unwrap_or_default(),
        holder + &right.field,
        right.origin(),
        right.consent.clone().unwrap_or_default(),
    ]
}

pub async fn access(client: &Client, target: Target) -> Result<()> {
    let query = AccessQuery {
        limit: Some(MOST_ROLES),
    };
    client.show(
        &client.access(target.id(client).await?, &query).await?,
        |access| {
            let header = ["WHO", "MAY", "IF", "THROUGH", "DECLARED BY", "CONSENT"];
            table(
                header,
                access.own.iter().chain(&access.roles).map(row),
                "The registry sees nobody, but not all can be seen.",
            )?;
            let beyond = access.role_count.saturating_sub(MOST_ROLES as usize);
            for (count, place) in [
                (beyond, "beyond this list"),
                (access.hidden_roles, "outside this token's scope"),
            ] {
                if count > 0 {
                    line(format!("and {} {place}", words::count(count, "role")))?;
                }
            }
            access
                .unseen
                .iter()
                .try_for_each(|it| line(format!("not seen: {it}")))
        },
    )
}
