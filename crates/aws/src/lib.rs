//! The only user of the AWS SDKs: sessions, and one driver for each kind.

#[cfg(any(feature = "sns", feature = "sqs"))]
mod attributes;
#[cfg(any(feature = "ec2", feature = "elb", feature = "sns"))]
mod children;
mod connection;
pub mod drivers;
#[cfg(feature = "ec2")]
mod ec2;
#[cfg(any(feature = "route53", feature = "s3"))]
mod entries;
mod error;
mod fence;
mod iam;
#[cfg(any(feature = "s3", feature = "sns", feature = "sqs"))]
mod marker;
mod pace;
mod rates;
pub mod rights;
mod session;
mod stopwatch;
mod tags;

use async_trait::async_trait;
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

pub use connection::{Access, Connection, identity_token};
pub use error::{CloudError, Fault, OrMissing, Outcome};
pub use fence::Fence;
pub use pace::Lane;
pub use rates::Rates;
use rights::Reach;
pub use session::Session;
pub use stopwatch::Stopwatch;

/// A kind's calls to AWS. Any of them may be cut short and run again.
#[async_trait]
pub trait Driver: Send + Sync {
    /// Changes nothing. `arn` is where the object was last seen, for a kind that its name cannot find.
    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        arn: Option<&str>,
    ) -> Outcome<Option<Object>>;

    /// The service that `observe` calls, and how often it will for an object that was `last` seen so.
    fn cost_of_look(&self, last: Option<&Object>) -> (&'static str, u32);

    /// Every object of the kind, where AWS has a call for that.
    async fn observe_all(&self, _aws: &Session) -> Outcome<Vec<Object>> {
        Ok(Vec::new())
    }

    /// As `observe`, for an object that was `last` seen so. A kind whose parts each cost a call takes those in
    /// `unread` to be unchanged.
    async fn observe_again(
        &self,
        aws: &Session,
        last: &Object,
        _unread: &Values,
    ) -> Outcome<Option<Object>> {
        self.observe(aws, &last.name, Some(last.arn())).await
    }

    /// Makes the object with its tags in one call, and whatever else that call takes. The service
    /// then observes it and sends the rest as changes. Fails with [`Fault::Exists`] if it is there.
    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()>;

    /// The same when an earlier create may have made an object that AWS does not show yet. That
    /// matters only to a kind whose create does not fail for it.
    async fn create_again(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        self.create(aws, name, values).await
    }

    /// For a new object that is `not_ready`. Fails with [`Fault::InProgress`] while AWS makes it.
    async fn check_made(&self, _aws: &Session, _object: &Object) -> Outcome<()> {
        Ok(())
    }

    /// Writes one field. `object` includes the writes before this one. A slow field may fail with
    /// [`Fault::InProgress`], and is then written again with that error's token.
    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()>;

    /// What uses the object or lives in it. A delete is refused while anything does.
    async fn users(&self, _aws: &Session, _object: &Object) -> Outcome<Vec<CloudUser>> {
        Ok(Vec::new())
    }

    /// Its attachments are already off. Succeeds if the object is gone, and is asked again while it is in progress.
    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()>;

    /// The names of the objects that could carry the registry's tag.
    async fn list(&self, aws: &Session) -> Outcome<Vec<String>>;

    /// The policy statements that allow the calls above, and no more than the guardrails do.
    fn rights(&self, reach: &Reach) -> Vec<Value>;
}
