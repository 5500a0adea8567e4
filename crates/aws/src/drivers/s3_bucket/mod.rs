//! The calls for `s3_bucket`.

mod create;
mod lifecycle;
mod notifications;
mod settings;

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_sdk_s3::Client;
use ensured_core::kinds::s3_bucket::{BucketField, SCHEMA, outputs};
use ensured_core::model::account::Account;
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use futures_util::future::try_join4;
use serde_json::Value;

use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, Fault, OrMissing, Outcome, Session, marker, tags};

/// The one region that S3 wants left unsaid.
const FIRST_REGION: &str = "us-east-1";
const LOCATE: &str = "s3:GetBucketLocation";

pub struct S3BucketDriver;

/// An endpoint of the operator's own has no host for each bucket.
fn client(sdk: &SdkConfig) -> Client {
    Client::from_conf(
        aws_sdk_s3::config::Builder::from(sdk)
            .force_path_style(sdk.endpoint_url().is_some())
            .build(),
    )
}

struct Bucket<'a> {
    aws: &'a Session,
    s3: Client,
    name: &'a str,
    owner: Account,
}

/// A request about the bucket. Names are global, so each one says whose the bucket must be.
macro_rules! request {
    ($bucket:expr, $operation:ident) => {
        $bucket
            .s3
            .$operation()
            .bucket($bucket.name)
            .expected_bucket_owner(&$bucket.owner.id)
    };
}
use request;

/// `None` for the refusal `code`, by which S3 says that a bucket lacks some configuration.
fn unless_unset<T>(outcome: Outcome<T>, code: &str) -> Outcome<Option<T>> {
    match outcome {
        Err(error) if error.code == code => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl<'a> Bucket<'a> {
    async fn new(aws: &'a Session, name: &'a str) -> Outcome<Self> {
        Ok(Self {
            aws,
            s3: aws.client(client),
            name,
            owner: aws.account().await?,
        })
    }

    async fn check_region(&self) -> Outcome<()> {
        let elsewhere = |place: &str| {
            CloudError::new(
                Fault::Refused,
                LOCATE,
                "WrongRegion",
                format!("the bucket is in {place}; set `region`"),
            )
        };
        let answer = match self
            .aws
            .call(LOCATE, || request!(self, get_bucket_location).send())
            .await
        {
            Err(error)
                if [
                    "PermanentRedirect",
                    "AuthorizationHeaderMalformed",
                    "IllegalLocationConstraintException",
                ]
                .contains(&&*error.code) =>
            {
                return Err(elsewhere("another region"));
            }
            Err(error) if error.code == "AccessDenied" => {
                let message = format!(
                    "{}. The name may also be another AWS account's, as bucket names are global",
                    error.message.trim_end_matches('.')
                );
                return Err(CloudError { message, ..error });
            }
            outcome => outcome?,
        };
        let region = match answer.location_constraint().map(|region| region.as_str()) {
            None | Some("") => FIRST_REGION,
            Some("EU") => "eu-west-1",
            Some(region) => region,
        };
        if Some(region) == self.aws.region() {
            Ok(())
        } else {
            Err(elsewhere(region))
        }
    }

    async fn has_objects(&self) -> Outcome<bool> {
        let send = || request!(self, list_object_versions).max_keys(1).send();
        let listed = self.aws.call("s3:ListBucketVersions", send).await?;
        Ok(listed.versions().len() + listed.delete_markers().len() > 0)
    }

    async fn read(&self) -> Outcome<Object> {
        self.check_region().await?;
        let mut object = Object {
            name: self.name.to_owned(),
            outputs: outputs(&self.owner, self.name, self.aws.region()).into(),
            ..Default::default()
        };
        let (mut settings, mut notifications, mut rules) = <(Object, Values, Object)>::default();
        let ((), (), (), all_tags) = try_join4(
            self.read_settings(&mut settings),
            self.read_notifications(&mut notifications),
            self.read_lifecycle(&mut rules),
            self.read_tags(),
        )
        .await?;
        let all = [&settings.values, &notifications, &rules.values]
            .into_iter()
            .flat_map(Values::iter);
        object.values = all.map(|(key, item)| (key.clone(), item.clone())).collect();
        object.other_settings.extend(
            settings
                .other_settings
                .into_iter()
                .chain(rules.other_settings),
        );
        tags::note(&mut object, &SCHEMA, &all_tags);
        marker::identify(&mut object);
        Ok(object)
    }
}

#[async_trait]
impl Driver for S3BucketDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("s3", 8)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        Bucket::new(aws, name).await?.read().await.or_missing()
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        Bucket::new(aws, name).await?.create(values).await
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let bucket = Bucket::new(aws, &object.name).await?;
        match write.field() {
            BucketField::BlockPublicAccess => bucket.write_blocks(write).await,
            BucketField::Versioning => bucket.write_versioning(write).await,
            BucketField::Algorithm | BucketField::Key => bucket.write_encryption(write).await,
            BucketField::Policy | BucketField::PolicyStatements => bucket.write_policy(write).await,
            BucketField::EventBridge | BucketField::Notifications => {
                bucket.write_notifications(write).await
            }
            BucketField::LifecycleRules => bucket.write_lifecycle(write).await,
            BucketField::Tags => bucket.write_tags(object, write).await,
        }
    }

    /// Only whether there are any: their names are none of the registry's business.
    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let has_any = Bucket::new(aws, &object.name).await?.has_objects().await?;
        Ok(Vec::from_iter(has_any.then(|| {
            CloudUser::new("objects", "(the registry never empties a bucket)")
        })))
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let bucket = Bucket::new(aws, &object.name).await?;
        aws.call("s3:DeleteBucket", || request!(bucket, delete_bucket).send())
            .await
            .or_missing()
            .map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        let request = aws
            .client(client)
            .list_buckets()
            .set_bucket_region(aws.region().map(str::to_owned))
            .max_buckets(1000);
        let send = |token| request.clone().set_continuation_token(token).send();
        let all = aws
            .pages("s3:ListAllMyBuckets", send, |page| {
                (page.buckets.unwrap_or_default(), page.continuation_token)
            })
            .await?;
        Ok(all.into_iter().filter_map(|bucket| bucket.name).collect())
    }

    /// None of them is on objects.
    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let actions = "GetBucketLocation GetBucketPublicAccessBlock GetBucketVersioning GetEncryptionConfiguration \
            GetBucketPolicy GetBucketNotification GetLifecycleConfiguration GetBucketTagging ListBucketVersions \
            CreateBucket TagResource PutBucketPublicAccessBlock PutBucketVersioning PutEncryptionConfiguration \
            PutBucketPolicy DeleteBucketPolicy PutBucketNotification PutLifecycleConfiguration PutBucketTagging DeleteBucket";
        vec![
            allow("BucketsFind", "s3", "ListAllMyBuckets", "*"),
            allow(
                "Buckets",
                "s3",
                actions,
                format!("arn:{}:s3:::*", reach.account.partition),
            ),
        ]
    }
}
