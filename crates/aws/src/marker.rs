//! For services whose create succeeds on what exists, and whose objects have no unique id.

use ensured_core::model::object::MARKER_TAG;
use ensured_core::model::values::Values;

use crate::{CloudError, Fault, Outcome, Session, tags};

/// The registry's tag stands for a unique id. Two strangers' objects of one name look the same.
#[cfg(any(feature = "s3", feature = "sns"))]
pub fn identify(object: &mut ensured_core::model::object::Object) {
    object.unique_id = object
        .marker
        .map_or("untagged".to_owned(), |marker| marker.to_string());
}

/// Fails with [`Fault::Exists`] unless the object comes to show the tag that its create has sent.
/// `read` gives its tags, or `None` while it does not show at all.
pub async fn confirm<F>(
    aws: &Session,
    action: &'static str,
    sent: &Values,
    read: impl Fn() -> F,
) -> Outcome<()>
where
    F: Future<Output = Outcome<Option<tags::Map>>>,
{
    let ours = tags::pairs(sent)
        .find(|(key, _)| *key == MARKER_TAG)
        .map(|(_, marker)| marker);
    let mut pauses = aws.pauses();
    loop {
        let shown = read().await?;
        let marker = shown.as_ref().and_then(|tags| tags.get(MARKER_TAG));
        match (marker, pauses.next(), &shown) {
            (Some(marker), ..) if Some(marker.as_str()) == ours => return Ok(()),
            (None, Some(pause), _) => tokio::time::sleep(pause).await,
            (None, None, None) => {
                return Err(CloudError::new(
                    Fault::Outage,
                    action,
                    "NotShown",
                    "it has answered, but shows nothing yet",
                ));
            }
            _ => {
                return Err(CloudError::new(
                    Fault::Exists,
                    action,
                    "AlreadyExists",
                    "it lacks the tag that was sent, so it was there before",
                ));
            }
        }
    }
}
