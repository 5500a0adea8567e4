//! The calls for `security_group`.

mod rules;

use async_trait::async_trait;
use ensured_core::base::words::bare;
use ensured_core::kinds::security_group::{GroupField, SCHEMA, outputs};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::{MARKER_TAG, Object};
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::ec2::{Items, Parameters};
use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, OrMissing, Outcome, Session, tags};

pub struct SecurityGroupDriver;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Groups {
    #[serde(default)]
    security_group_info: Items<Group>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    group_id: String,
    group_name: String,
    #[serde(default)]
    group_description: String,
    owner_id: String,
    vpc_id: String,
    #[serde(default)]
    tag_set: Items<Tag>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Made {
    group_id: String,
}

#[derive(Deserialize)]
struct Tag {
    key: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Interfaces {
    #[serde(default)]
    network_interface_set: Items<Interface>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Interface {
    network_interface_id: String,
}

fn parameters<const N: usize>(pairs: [(&str, &str); N]) -> Parameters {
    pairs
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .into()
}

fn filters(all: &[(&str, &str)]) -> Parameters {
    let one = |((name, value), number): (&(&str, &str), usize)| {
        parameters([
            (&format!("Filter.{number}.Name"), name),
            (&format!("Filter.{number}.Value.1"), value),
        ])
    };
    all.iter().zip(1..).flat_map(one).collect()
}

/// Without a page size, EC2 gives them all.
async fn describe(aws: &Session, by: &[(&str, &str)]) -> Outcome<Vec<Group>> {
    let found: Groups = aws
        .ec2("ec2:DescribeSecurityGroups", &filters(by), |_| false)
        .await?;
    Ok(found.security_group_info.item)
}

#[async_trait]
impl Driver for SecurityGroupDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("ec2", 2)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let ((vpc, name), account) = (
            name.split_once('/').unwrap_or_default(),
            aws.account().await?,
        );
        // A shared VPC has other accounts' groups too.
        let is_meant =
            |it: &Group| it.group_name.eq_ignore_ascii_case(name) && it.owner_id == account.id;
        let mut found = describe(aws, &[("vpc-id", vpc), ("group-name", name)])
            .await?
            .into_iter()
            .find(is_meant);
        // A filter minds the case, and a name's uniqueness does not.
        if found.is_none() {
            found = describe(aws, &[("vpc-id", vpc)])
                .await?
                .into_iter()
                .find(is_meant);
        }
        let Some(group) = found else { return Ok(None) };
        let arn = account.arn(
            "ec2",
            aws.region(),
            &format!("security-group/{}", group.group_id),
        );
        let mut object = Object {
            name: format!("{vpc}/{}", group.group_name),
            outputs: outputs(Some(&arn), Some(&group.group_id)).into(),
            unique_id: group.group_id,
            ..Default::default()
        };
        object
            .values
            .set(&SCHEMA, "description", group.group_description);
        tags::note(
            &mut object,
            &SCHEMA,
            group.tag_set.item.iter().map(|it| (&it.key, &it.value)),
        );
        rules::note(aws, &mut object).await?;
        Ok(Some(object))
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let (vpc, name) = name.split_once('/').unwrap_or_default();
        let usual = SCHEMA.field("description").and_then(|it| it.default);
        let description = values.text("description").or(usual).unwrap_or_default();
        let mut asked = parameters([
            ("VpcId", vpc),
            ("GroupName", name),
            ("GroupDescription", description),
            ("TagSpecification.1.ResourceType", "security-group"),
        ]);
        for ((key, value), number) in tags::pairs(values).zip(1..) {
            let tag = format!("TagSpecification.1.Tag.{number}");
            asked.extend(parameters([
                (&format!("{tag}.Key"), key),
                (&format!("{tag}.Value"), value),
            ]));
        }
        let is_new_vpc = |error: &CloudError| error.code == "InvalidVpcID.NotFound";
        let made: Made = aws
            .ec2("ec2:CreateSecurityGroup", &asked, is_new_vpc)
            .await?;
        rules::revoke_unasked(aws, &made.group_id, values).await;
        Ok(())
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let id = object.unique_id.as_str();
        match write.field() {
            GroupField::Description => Err(CloudError::immutable(write)),
            GroupField::Ingress | GroupField::Egress => rules::write(aws, id, write).await,
            GroupField::Tags => {
                for (key, value) in write.parts() {
                    let mut asked = parameters([("ResourceId.1", id), ("Tag.1.Key", key)]);
                    let action = if value.is_null() {
                        "ec2:DeleteTags"
                    } else {
                        asked.extend(parameters([("Tag.1.Value", bare(value))]));
                        "ec2:CreateTags"
                    };
                    aws.ec2::<IgnoredAny>(action, &asked, CloudError::is_missing)
                        .await?;
                }
                Ok(())
            }
        }
    }

    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let asked = filters(&[("group-id", &object.unique_id)]);
        let found: Interfaces = aws
            .ec2("ec2:DescribeNetworkInterfaces", &asked, |_| false)
            .await?;
        let all = found.network_interface_set.item.into_iter();
        Ok(all
            .map(|it| CloudUser::new("network interface", it.network_interface_id))
            .collect())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let asked = parameters([("GroupId", &object.unique_id)]);
        let deleting = aws.ec2::<IgnoredAny>("ec2:DeleteSecurityGroup", &asked, |_| false);
        deleting.await.or_missing().map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        let all = describe(aws, &[("tag-key", MARKER_TAG)]).await?.into_iter();
        Ok(all
            .map(|it| format!("{}/{}", it.vpc_id, it.group_name))
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let reads = "DescribeSecurityGroups DescribeSecurityGroupRules DescribeNetworkInterfaces";
        let writes = "CreateSecurityGroup DeleteSecurityGroup CreateTags DeleteTags AuthorizeSecurityGroupIngress \
            AuthorizeSecurityGroupEgress RevokeSecurityGroupIngress RevokeSecurityGroupEgress";
        let own = ["security-group/*", "security-group-rule/*"]
            .map(|it| reach.account.arn("ec2", Some("*"), it));
        // A shared VPC is another account's.
        let vpcs = format!("arn:{}:ec2:*:*:vpc/*", reach.account.partition);
        vec![
            allow("SecurityGroupsRead", "ec2", reads, "*"),
            allow("SecurityGroups", "ec2", writes, own.to_vec()),
            allow("SecurityGroupsInVpcs", "ec2", "CreateSecurityGroup", vpcs),
        ]
    }
}
