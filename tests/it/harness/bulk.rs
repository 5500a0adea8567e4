//! IAM's read of all roles at once, which moto answers in one page and in no time.

use std::time::Duration;

use super::proxy::{Answer, Call};
use super::{Proxy, xml};

/// Source: IAM API Reference, GetAccountAuthorizationDetails: the default, and a page may be shorter than was asked.
const PAGE: usize = 100;
/// 10 s for 3 MB. Source: nccgroup/PMapper#26.
const FOR_EACH_BYTE: Duration = Duration::from_nanos(3300);

/// Those of the list itself, with the ones inside them.
fn members(list: &str) -> Vec<&str> {
    let (mut all, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, _) in list.match_indices("member>") {
        depth += if list[..at].ends_with('/') { -1 } else { 1 };
        if depth == 0 {
            let end = at + "member>".len();
            all.push(&list[std::mem::replace(&mut start, end)..end]);
        }
    }
    all
}

impl Proxy {
    pub(super) async fn page_of_roles(&self, call: &Call) -> Answer {
        let (status, body) = self.to_moto(call).await;
        let Some(list) = xml(&body, "RoleDetailList").pop() else {
            return (status, body);
        };
        let first = call
            .parameters
            .get("Marker")
            .map_or(0, |it| it.parse().unwrap());
        let (all, next) = (members(list), first + PAGE);
        let mut page = body.replace(list, &all[first..next.min(all.len())].concat());
        if next < all.len() {
            let more = format!("<IsTruncated>true</IsTruncated><Marker>{next}</Marker>");
            page = page.replace("<IsTruncated>false</IsTruncated>", &more);
        }
        tokio::time::sleep(FOR_EACH_BYTE * page.len() as u32).await;
        (status, page)
    }
}
