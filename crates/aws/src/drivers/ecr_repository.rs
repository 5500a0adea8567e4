//! The calls for `ecr_repository`.

use async_trait::async_trait;
use aws_sdk_ecr::Client;
use aws_sdk_ecr::types::{
    EncryptionConfiguration, ImageScanningConfiguration,
    ImageTagMutabilityExclusionFilter as Exclusion,
    ImageTagMutabilityExclusionFilterType as ExclusionType, Tag,
};
use futures_util::future::join3;
use serde_json::Value;

use ensured_core::kinds::ecr_repository::{
    EXCLUSIONS, RepositoryField, SCHEMA, lifecycle, outputs,
};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::statements;
use ensured_core::model::values::Values;
use ensured_core::policy;
use ensured_core::rules::writes::FieldWrite;

use crate::rights::{Reach, allow, only_if};
use crate::{CloudError, Driver, OrMissing, Outcome, Session, iam, tags};

pub struct EcrRepositoryDriver;

fn scanning(on_push: bool) -> ImageScanningConfiguration {
    ImageScanningConfiguration::builder()
        .scan_on_push(on_push)
        .build()
}

fn exclusions(values: &Values) -> Outcome<Option<Vec<Exclusion>>> {
    let build = |(filter, _)| {
        Exclusion::builder()
            .filter_type(ExclusionType::Wildcard)
            .filter(filter)
            .build()
    };
    let all: Vec<_> = values
        .parts(EXCLUSIONS)
        .map(build)
        .collect::<Result<_, _>>()?;
    Ok(Some(all).filter(|all| !all.is_empty()))
}

fn tag((key, value): (&str, &str)) -> Outcome<Tag> {
    Ok(Tag::builder().key(key).value(value).build()?)
}

fn encryption(values: &Values) -> Outcome<Option<EncryptionConfiguration>> {
    let build = |word: &str| {
        EncryptionConfiguration::builder()
            .encryption_type(word.into())
            .set_kms_key(iam::owned(values, "kms_key"))
            .build()
    };
    Ok(values.text("encryption_type").map(build).transpose()?)
}

async fn read_policy(aws: &Session, name: &str) -> Outcome<Value> {
    let request = aws
        .client(Client::new)
        .get_repository_policy()
        .repository_name(name);
    let answer = aws
        .call("ecr:GetRepositoryPolicy", || request.clone().send())
        .await
        .or_missing()?;
    Ok(answer
        .and_then(|answer| answer.policy_text)
        .as_deref()
        .map(iam::decode)
        .unwrap_or_default())
}

#[async_trait]
impl Driver for EcrRepositoryDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("ecr", 4)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let ecr = aws.client(Client::new);
        let send = || ecr.describe_repositories().repository_names(name).send();
        let answer = aws
            .call("ecr:DescribeRepositories", send)
            .await
            .or_missing()?;
        let Some(repository) = answer.and_then(|answer| answer.repositories?.pop()) else {
            return Ok(None);
        };
        let mut object = Object {
            name: name.to_owned(),
            // It has no unique id, so the time of its creation stands for one.
            unique_id: repository
                .created_at()
                .map(ToString::to_string)
                .unwrap_or_default(),
            outputs: outputs(
                repository.repository_arn(),
                name,
                repository.repository_uri(),
            )
            .into(),
            ..Default::default()
        };
        object.values.set(
            &SCHEMA,
            "image_tag_mutability",
            repository.image_tag_mutability().map(|word| word.as_str()),
        );
        object.values.set(
            &SCHEMA,
            "scan_on_push",
            repository
                .image_scanning_configuration()
                .is_some_and(|scan| scan.scan_on_push),
        );

        for Exclusion { filter, .. } in repository.image_tag_mutability_exclusion_filters() {
            object
                .values
                .set_part(&SCHEMA, EXCLUSIONS, filter, filter.as_str());
        }

        let request = ecr.list_tags_for_resource().resource_arn(object.arn());
        let (rules, policy, tagged) = join3(
            aws.call("ecr:GetLifecyclePolicy", || {
                ecr.get_lifecycle_policy().repository_name(name).send()
            }),
            read_policy(aws, name),
            aws.call("ecr:ListTagsForResource", || request.clone().send()),
        )
        .await;
        let rules = rules
            .or_missing()?
            .and_then(|answer| answer.lifecycle_policy_text);
        lifecycle::note(
            &mut object.values,
            rules.as_deref().map(iam::decode).unwrap_or_default(),
        );

        let encryption = repository.encryption_configuration();
        object.values.set(
            &SCHEMA,
            "encryption_type",
            encryption.map_or("AES256", |it| it.encryption_type.as_str()),
        );
        object
            .values
            .set(&SCHEMA, "kms_key", encryption.and_then(|it| it.kms_key()));
        statements::note(&mut object.values, &SCHEMA, policy?);
        let Some(answer) = tagged.or_missing()? else {
            return Ok(None);
        };
        tags::note(
            &mut object,
            &SCHEMA,
            answer.tags().iter().map(|tag| (tag.key(), tag.value())),
        );
        Ok(Some(object))
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let request = aws
            .client(Client::new)
            .create_repository()
            .repository_name(name)
            .set_image_tag_mutability(values.text("image_tag_mutability").map(Into::into))
            .set_image_tag_mutability_exclusion_filters(exclusions(values)?)
            .set_image_scanning_configuration(values.get("scan_on_push").as_bool().map(scanning))
            .set_encryption_configuration(encryption(values)?)
            .set_tags(Some(tags::pairs(values).map(tag).collect::<Outcome<_>>()?));
        aws.call_through_lag("ecr:CreateRepository", CloudError::is_unusable_key, || {
            request.clone().send()
        })
        .await
        .map(drop)
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (ecr, name) = (aws.client(Client::new), object.name.as_str());
        let after = write.after();
        match write.field() {
            RepositoryField::ImageTagMutability | RepositoryField::Exclusions => {
                let values = write.result();
                let request = ecr
                    .put_image_tag_mutability()
                    .repository_name(name)
                    .set_image_tag_mutability(values.text("image_tag_mutability").map(Into::into))
                    .set_image_tag_mutability_exclusion_filters(exclusions(&values)?);
                aws.change("ecr:PutImageTagMutability", || request.clone().send())
                    .await?;
            }
            RepositoryField::ScanOnPush => {
                let request = ecr
                    .put_image_scanning_configuration()
                    .repository_name(name)
                    .image_scanning_configuration(scanning(after == true));
                aws.change("ecr:PutImageScanningConfiguration", || {
                    request.clone().send()
                })
                .await?;
            }
            RepositoryField::LifecyclePolicy | RepositoryField::LifecycleRules => {
                match lifecycle::join(&write.result()) {
                    Value::Null => {
                        let request = ecr.delete_lifecycle_policy().repository_name(name);
                        aws.call("ecr:DeleteLifecyclePolicy", || request.clone().send())
                            .await
                            .or_missing()?;
                    }
                    rules => {
                        let request = ecr
                            .put_lifecycle_policy()
                            .repository_name(name)
                            .lifecycle_policy_text(rules.to_string());
                        aws.change("ecr:PutLifecyclePolicy", || request.clone().send())
                            .await?;
                    }
                }
            }
            RepositoryField::Encryption | RepositoryField::Key => {
                return Err(CloudError::immutable(write));
            }
            RepositoryField::Policy | RepositoryField::PolicyStatements => match write.policy() {
                Value::Null => {
                    _ = aws
                        .call("ecr:DeleteRepositoryPolicy", || {
                            ecr.delete_repository_policy().repository_name(name).send()
                        })
                        .await
                        .or_missing()?
                }
                document => {
                    let request = ecr
                        .set_repository_policy()
                        .repository_name(name)
                        .policy_text(policy::text(&document));
                    // Where ECR refuses a `Resource`, it does so in the words that it once had for a new principal.
                    let mut written = write
                        .parts()
                        .flat_map(|(_, entry)| policy::statements(entry));
                    let has_resource = written.any(|statement| !statement["Resource"].is_null());
                    let may_be_lag = |error: &CloudError| {
                        error.may_be_new(write.name_check) && !(has_resource && error.is_vague())
                    };
                    aws.call_through_lag("ecr:SetRepositoryPolicy", may_be_lag, || {
                        request.clone().send()
                    })
                    .await?;
                }
            },
            RepositoryField::Tags => {
                for (key, value) in write.parts() {
                    match value.as_str() {
                        Some(value) => {
                            let request = ecr
                                .tag_resource()
                                .resource_arn(object.arn())
                                .tags(tag((key, value))?);
                            aws.change("ecr:TagResource", || request.clone().send())
                                .await?;
                        }
                        None => {
                            let request = ecr
                                .untag_resource()
                                .resource_arn(object.arn())
                                .tag_keys(key);
                            aws.change("ecr:UntagResource", || request.clone().send())
                                .await?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let request = aws
            .client(Client::new)
            .list_images()
            .repository_name(&object.name)
            .max_results(5);
        let images = aws
            .call("ecr:ListImages", || request.clone().send())
            .await?;
        let names = images.image_ids().iter().map(|image| {
            image
                .image_tag()
                .or(image.image_digest())
                .unwrap_or_default()
        });
        Ok(names.map(|name| CloudUser::new("image", name)).collect())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let request = aws
            .client(Client::new)
            .delete_repository()
            .repository_name(&object.name);
        aws.call("ecr:DeleteRepository", || request.clone().send())
            .await
            .or_missing()
            .map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        let ecr = aws.client(Client::new);
        let send = |token| ecr.describe_repositories().set_next_token(token).send();
        let all = aws.pages("ecr:DescribeRepositories", send, |page| {
            (page.repositories.unwrap_or_default(), page.next_token)
        });
        Ok(all
            .await?
            .into_iter()
            .filter_map(|repository| repository.repository_name)
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let actions = "DescribeRepositories GetLifecyclePolicy ListTagsForResource ListImages CreateRepository \
                       PutImageTagMutability PutImageScanningConfiguration PutLifecyclePolicy DeleteLifecyclePolicy \
                       GetRepositoryPolicy SetRepositoryPolicy DeleteRepositoryPolicy TagResource UntagResource DeleteRepository";
        // ECR makes its grants on a repository's key in the caller's name.
        let grants = allow(
            "RepositoryKeys",
            "kms",
            "DescribeKey CreateGrant RetireGrant",
            "*",
        );
        vec![
            allow(
                "Repositories",
                "ecr",
                actions,
                reach.account.arn("ecr", Some("*"), "repository/*"),
            ),
            only_if(
                grants,
                "StringLike",
                "kms:ViaService",
                Some("ecr.*.amazonaws.com"),
            ),
        ]
    }
}
