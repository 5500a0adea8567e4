//! One rule that several configurations need.

use super::*;

/// The ranges that may come in, or go out.
async fn ranges(w: &World, group: &str, is_egress: bool) -> Vec<String> {
    let asked = json!({"Filter.1.Name": "group-id", "Filter.1.Value.1": group});
    let listed = w
        .aws
        .by_hand("ec2", "DescribeSecurityGroupRules", asked)
        .await;
    let rules = listed
        .split("<securityGroupRuleId>")
        .filter(|it| xml(it, "isEgress") == [is_egress.to_string()]);
    rules
        .flat_map(|it| xml(it, "cidrIpv4"))
        .map(str::to_owned)
        .collect()
}

#[tokio::test]
async fn one_rule_that_two_configurations_declare_stays_until_both_are_gone() {
    let w = World::new().await;
    let vpc = w.aws.make_vpc().await;
    let rules = |key: &str, range: &str| {
        format!(
            "ingress_rules = {{ {key} = {{ ip_protocol = \"tcp\", from_port = 5432, to_port = 5432, cidr_ipv4 = \"{range}\", description = \"{key}\" }} }}"
        )
    };
    let orders = format!(
        "vpc_id = \"{vpc}\"\nname = \"databases\"\n{}",
        rules("orders", "10.0.0.0/16")
    );
    let orders =
        module("security-group", "orders", &orders) + "output \"id\" { value = module.it.id }";
    let billing = format!(
        "resource \"ensured_security_group\" \"it\" {{\nname = \"{vpc}/databases\"\n{}\n}}",
        rules("billing", "10.0.3.7/16")
    );
    let both = [
        Terraform::new(&w, "terraform", "orders", &orders).await,
        Terraform::with_provider(&w, "tofu", "billing", &billing).await,
    ];
    for tf in &both {
        tf.apply().await.ok();
    }
    let group = both[0].output("id").await.text().to_owned();
    assert_eq!(ranges(&w, &group, false).await, ["10.0.0.0/16"]);
    assert_eq!(ranges(&w, &group, true).await, NONE);
    assert_eq!(w.aws.count("AuthorizeSecurityGroupIngress"), 1);

    both[0].destroy().await.ok();
    assert_eq!(ranges(&w, &group, false).await, ["10.0.0.0/16"]);
    both[1].plan().await.ok();
    both[1].destroy().await.ok();
    assert_eq!(ranges(&w, &group, false).await, NONE);
}

#[tokio::test]
async fn with_the_plain_provider_the_second_fails_and_the_first_takes_the_rule_from_both() {
    let w = World::new().await;
    let asked = json!({"VpcId": w.aws.make_vpc().await, "GroupName": "databases", "GroupDescription": "Databases"});
    let group = xml(
        &w.aws.by_hand("ec2", "CreateSecurityGroup", asked).await,
        "groupId",
    )[0]
    .to_owned();
    let plain = async |name: &str| {
        let rule = format!(
            "resource \"aws_vpc_security_group_ingress_rule\" \"it\" {{\nsecurity_group_id = \"{group}\"\nip_protocol = \"tcp\"\n\
             from_port = 5432\nto_port = 5432\ncidr_ipv4 = \"10.0.0.0/16\"\ndescription = \"{name}\"\n}}"
        );
        Terraform::new(&w, "terraform", name, &rule).await
    };
    let (orders, billing) = (plain("orders").await, plain("billing").await);
    orders.apply().await.ok();
    assert_mentions(
        &billing.apply().await.exits(1).said(),
        &["InvalidPermission.Duplicate"],
    );
    orders.destroy().await.ok();
    assert_eq!(ranges(&w, &group, false).await, NONE);
}

#[tokio::test]
async fn a_foreign_rule_is_reported_and_left_and_one_for_the_internet_waits_for_an_admin() {
    let w = World::new().await;
    let (name, team) = (w.aws.make_vpc().await + "/web", w.team("a").await);
    let opening = |range| {
        let rule = json!({"ip_protocol": "tcp", "from_port": 443, "cidr_ipv4": range});
        request(
            "a",
            "security_group",
            &name,
            json!({"ingress_rules": {"https": rule}}),
        )
    };
    // EC2's list of rules lags behind a new group.
    w.aws.next(
        1,
        "DescribeSecurityGroupRules",
        Effect::Answer((200, "<Response/>".into())),
    );
    let made = team.ensure(&opening("10.0.0.0/8")).await.does("create");
    let group = made["resource"]["outputs"]["security_group_id"].text();
    assert_eq!(ranges(&w, group, true).await, NONE);
    let by_hand = json!({"GroupId": group, "IpPermissions.1.IpProtocol": "-1", "IpPermissions.1.IpRanges.1.CidrIp": "100.68.0.18/18"});
    w.aws
        .by_hand("ec2", "AuthorizeSecurityGroupIngress", by_hand)
        .await;

    let planned = team.replan(&opening("0.0.0.0/0")).await.does("update");
    assert_mentions(
        &planned.to_string(),
        &[
            "Traffic from the internet (0.0.0.0/0) may come in on tcp:443",
            "all:100.68.0.0/18",
        ],
    );
    team.ensure(&opening("0.0.0.0/0"))
        .await
        .refused(403, "needs_approval");
    team.release(&opening("")).await.ok();
    assert_eq!(ranges(&w, group, false).await, ["100.68.0.0/18"]);
}
