//! For parts that AWS keeps as objects of their own, and lists with a lag.

use ensured_core::rules::writes::FieldWrite;

use crate::{Outcome, Session};

/// Reads until the list has each part that was written lately, or AWS has had its time. Else a write
/// would take such a part for gone, and leave it behind.
pub async fn listed<T, F>(
    aws: &Session,
    write: &FieldWrite<'_>,
    read: impl Fn() -> F,
    key_of: impl Fn(&T) -> &str,
) -> Outcome<Vec<T>>
where
    F: Future<Output = Outcome<Vec<T>>>,
{
    let recent = write
        .recent
        .iter()
        .filter_map(|key| write.present.item(key));
    let expected = Vec::from_iter(recent.filter(|it| it.address.field() == write.name()));
    let mut pauses = aws.pauses();
    loop {
        let all = read().await?;
        let is_shown = |part: &str| all.iter().any(|it| key_of(it) == part);
        let lags = expected.iter().any(|it| !is_shown(it.address.part()));
        match pauses.next().filter(|_| lags) {
            Some(pause) => tokio::time::sleep(pause).await,
            None => return Ok(all),
        }
    }
}
