//! Making a bucket, with the tag that tells it from a stranger's.

use aws_sdk_s3::types::{BucketNamespace, CreateBucketConfiguration};
use ensured_core::model::values::Values;

use super::{Bucket, FIRST_REGION, settings};
use crate::{CloudError, Fault, OrMissing, Outcome, marker, tags};

const CREATE: &str = "s3:CreateBucket";

impl Bucket<'_> {
    pub(super) async fn create(&self, values: &Values) -> Outcome<()> {
        // In one region a create also succeeds on a bucket that is there, which must not get the tag.
        let is_new = self.has_objects().await.or_missing()?.is_none();
        match self.send_create(Some(values)).await {
            // Not every partition takes tags in this call.
            Err(error)
                if ["MalformedXML", "UnsupportedArgument", "NotImplemented"]
                    .contains(&&*error.code) =>
            {
                self.send_create(None).await?
            }
            outcome => outcome?,
        }
        marker::confirm(self.aws, CREATE, values, || self.tags_of(values, is_new)).await
    }

    async fn send_create(&self, tagged: Option<&Values>) -> Outcome<()> {
        let region = self.aws.region().unwrap_or(FIRST_REGION);
        let all = tagged.map(|values| {
            tags::pairs(values)
                .map(settings::tag)
                .collect::<Outcome<_>>()
        });
        let configuration = CreateBucketConfiguration::builder()
            .set_location_constraint((region != FIRST_REGION).then(|| region.into()))
            .set_tags(all.transpose()?);
        let is_needed = configuration != CreateBucketConfiguration::builder();
        let is_accounts_own = self
            .name
            .ends_with(&format!("-{}-{region}-an", self.owner.id));
        let request = (self.s3.create_bucket().bucket(self.name))
            .set_bucket_namespace(is_accounts_own.then_some(BucketNamespace::AccountRegional))
            .set_create_bucket_configuration(is_needed.then(|| configuration.build()));
        match self.aws.call(CREATE, || request.clone().send()).await {
            // Another account's, which no look will ever show.
            Err(error) if error.code == "BucketAlreadyExists" => Err(CloudError {
                fault: Fault::Refused,
                ..error
            }),
            outcome => outcome.map(drop),
        }
    }

    /// Tags a new bucket if its create has not.
    async fn tags_of(&self, values: &Values, is_new: bool) -> Outcome<Option<tags::Map>> {
        let shown = self.read_tags().await.or_missing()?;
        if !is_new || !shown.as_ref().is_some_and(tags::Map::is_empty) {
            return Ok(shown);
        }
        self.put_tags(&tags::map(values)).await?;
        Ok(Some(tags::map(values)))
    }
}
