//! A group's rules. EC2 adds and revokes each by itself, so no write can lose another's.

use ensured_core::kinds::security_group::rule::{self, ITSELF, Rule};
use ensured_core::kinds::security_group::{EGRESS, INGRESS, SCHEMA};
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{filters, parameters};
use crate::ec2::{Items, Parameters};
use crate::{CloudError, Fault, OrMissing, Outcome, Session, children};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    #[serde(default)]
    security_group_rule_set: Items<Listed>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    security_group_rule_id: String,
    is_egress: bool,
    ip_protocol: String,
    from_port: Option<i64>,
    to_port: Option<i64>,
    cidr_ipv4: Option<String>,
    cidr_ipv6: Option<String>,
    prefix_list_id: Option<String>,
    referenced_group_info: Option<Referenced>,
    description: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Referenced {
    group_id: Option<String>,
}

struct Shown {
    id: String,
    field: &'static str,
    name: String,
    entry: Value,
}

fn shown(group: &str, listed: Listed) -> Shown {
    let referenced = listed.referenced_group_info.and_then(|it| it.group_id);
    let entry = Rule {
        ip_protocol: Some(listed.ip_protocol),
        from_port: listed.from_port,
        to_port: listed.to_port,
        cidr_ipv4: listed.cidr_ipv4,
        cidr_ipv6: listed.cidr_ipv6,
        referenced_security_group_id: referenced
            .map(|id| if id == group { ITSELF.into() } else { id }),
        prefix_list_id: listed.prefix_list_id,
        description: listed.description,
    }
    .clean();
    Shown {
        id: listed.security_group_rule_id,
        field: if listed.is_egress { EGRESS } else { INGRESS },
        name: rule::name(&entry),
        entry,
    }
}

async fn read(aws: &Session, group: &str) -> Outcome<Vec<Shown>> {
    let (mut all, mut token) = (Vec::new(), None);
    loop {
        let mut asked = filters(&[("group-id", group)]);
        asked.extend(token.map(|token| ("NextToken".to_owned(), token)));
        let page: Page = aws
            .ec2("ec2:DescribeSecurityGroupRules", &asked, |_| false)
            .await?;
        all.extend(
            page.security_group_rule_set
                .item
                .into_iter()
                .map(|it| shown(group, it)),
        );
        token = page.next_token.filter(|it| !it.is_empty());
        if token.is_none() {
            return Ok(all);
        }
    }
}

pub async fn note(aws: &Session, object: &mut Object) -> Outcome<()> {
    let group = object.unique_id.clone();
    for Shown {
        id,
        field,
        name,
        entry,
    } in read(aws, &group).await?
    {
        let mut details = json!({"id": id});
        if entry["referenced_security_group_id"] == ITSELF {
            details["referenced_security_group_id"] = group.as_str().into();
        }
        object.set_child(&SCHEMA, (field, &name), entry, details);
    }
    Ok(())
}

fn permission(group: &str, rule: Rule) -> Parameters {
    let referenced = rule.referenced_security_group_id;
    let peers = [
        ("IpRanges.1", "CidrIp", rule.cidr_ipv4),
        ("Ipv6Ranges.1", "CidrIpv6", rule.cidr_ipv6),
        ("PrefixListIds.1", "PrefixListId", rule.prefix_list_id),
        (
            "Groups.1",
            "GroupId",
            referenced.map(|id| if id == ITSELF { group.into() } else { id }),
        ),
    ];
    let mut members = vec![
        ("IpProtocol".to_owned(), rule.ip_protocol),
        (
            "FromPort".to_owned(),
            rule.from_port.map(|it| it.to_string()),
        ),
        ("ToPort".to_owned(), rule.to_port.map(|it| it.to_string())),
    ];
    for (list, member, peer) in peers.into_iter().filter(|it| it.2.is_some()) {
        members.push((format!("{list}.{member}"), peer));
        members.push((format!("{list}.Description"), rule.description.clone()));
    }
    let set = members
        .into_iter()
        .filter_map(|(name, value)| Some((format!("IpPermissions.1.{name}"), value?)));
    set.chain(parameters([("GroupId", group)])).collect()
}

/// A new group's rules for all outbound traffic, which a look may not show yet. What fails here is left to that look.
pub async fn revoke_unasked(aws: &Session, group: &str, declared: &Values) {
    let to = |ipv4: Option<&str>, ipv6: Option<&str>| Rule {
        ip_protocol: Some("-1".into()),
        cidr_ipv4: ipv4.map(Into::into),
        cidr_ipv6: ipv6.map(Into::into),
        ..Rule::default()
    };
    for rule in [to(Some("0.0.0.0/0"), None), to(None, Some("::/0"))] {
        if !declared.has(&format!("{EGRESS}.{}", rule::name(&json!(rule)))) {
            let (asked, is_new) = (permission(group, rule), |error: &CloudError| {
                error.code == "InvalidGroup.NotFound"
            });
            let _ = aws
                .ec2::<IgnoredAny>("ec2:RevokeSecurityGroupEgress", &asked, is_new)
                .await;
        }
    }
}

pub async fn write(aws: &Session, group: &str, write: &FieldWrite<'_>) -> Outcome<()> {
    let (authorize, revoke) = match write.name() {
        INGRESS => (
            "ec2:AuthorizeSecurityGroupIngress",
            "ec2:RevokeSecurityGroupIngress",
        ),
        _ => (
            "ec2:AuthorizeSecurityGroupEgress",
            "ec2:RevokeSecurityGroupEgress",
        ),
    };
    for (name, entry) in write.parts() {
        if entry["referenced_security_group_id"] == group {
            let why = format!("{group} is the group itself; write `{ITSELF}` for that");
            return Err(CloudError::new(
                Fault::Refused,
                authorize,
                "InvalidInput",
                why,
            ));
        }
        if !entry.is_null() {
            let asked = permission(group, Rule::of(entry));
            match aws
                .ec2::<IgnoredAny>(authorize, &asked, CloudError::is_missing)
                .await
            {
                Err(error) if error.fault != Fault::Exists => return Err(error),
                _ => continue,
            }
        }
        // By its id, as a revoke by content that matches nothing may succeed.
        let reading = || async {
            let all = read(aws, group).await?.into_iter();
            Ok(Vec::from_iter(all.filter(|it| it.field == write.name())))
        };
        let all = children::listed(aws, write, reading, |it| &it.name).await?;
        for Shown { id, .. } in all.iter().filter(|it| it.name == name) {
            let asked = parameters([("GroupId", group), ("SecurityGroupRuleId.1", id)]);
            aws.ec2::<IgnoredAny>(revoke, &asked, |_| false)
                .await
                .or_missing()?;
        }
    }
    Ok(())
}
