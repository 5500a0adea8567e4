//! What a region has few of, and a pipeline that two teams listen to.

use axum::http::Method;
use futures_util::future::join_all;

use super::*;

async fn log_policies(w: &World) -> Vec<Value> {
    let listed: Value = w
        .aws
        .by_hand("logs", "DescribeResourcePolicies", json!({}))
        .await
        .parse()
        .unwrap();
    let all = listed["resourcePolicies"].list().iter();
    all.map(|it| it["policyDocument"].text().parse().unwrap())
        .collect()
}

#[tokio::test]
async fn twenty_five_consumers_share_one_of_the_ten_log_policies() {
    let w = World::new().await;
    let replica = w.replica(&[]).await;
    let group = |number| {
        w.aws
            .regional("logs", &format!("log-group:/service/{number}:*"))
    };
    let all = Vec::from_iter((0..25).map(|number| {
        let statement = json!({"Effect": "Allow", "Principal": {"Service": "es.amazonaws.com"}, "Action": "logs:PutLogEvents",
            "Resource": group(number), "Condition": {"StringEquals": {"aws:SourceAccount": w.aws.account}}});
        let name = format!("service{number}");
        request(&name, "log_resource_policy", "shared", json!({"policy_statements": {&name: statement}}))
    }));
    let racers = all.iter().zip([&w.server, &replica].into_iter().cycle());
    for reply in join_all(racers.map(|(request, server)| server.ensure(request))).await {
        reply.ok();
    }
    let holds = async |numbers: std::ops::Range<usize>| {
        let [policy] = &log_policies(&w).await[..] else {
            panic!("not one policy")
        };
        assert_eq!(policy["Statement"].list().len(), numbers.len());
        numbers.for_each(|number| assert_mentions(&policy.to_string(), &[&group(number)]));
    };
    holds(0..25).await;
    w.release(&all[0]).await.ok();
    holds(1..25).await;
    for reply in join_all(all[1..].iter().map(|it| w.release(it))).await {
        reply.ok();
    }
    assert!(log_policies(&w).await.is_empty());
}

#[tokio::test]
async fn a_destroy_of_one_api_leaves_the_others_logging_role() {
    let w = World::new().await;
    let role = w.aws.make_beside("gateway-role").await;
    let mut both = Vec::new();
    for (name, program) in [("orders", "terraform"), ("billing", "tofu")] {
        let api = format!(
            "resource \"aws_api_gateway_rest_api\" \"it\" {{\nname = \"{name}\"\ndepends_on = [module.it]\n}}\n"
        );
        let main = module(
            "api-gateway-account",
            name,
            &format!("cloudwatch_role_arn = \"{role}\""),
        ) + &api;
        both.push(Terraform::new(&w, program, name, &main).await);
    }
    join_all(both.iter().map(async |tf| tf.apply().await.ok())).await;

    both[0].destroy().await.ok();
    w.collect().await;

    let account: Value = w
        .aws
        .rest("apigateway", Method::GET, "/account", "")
        .await
        .parse()
        .unwrap();
    assert_eq!(
        (
            account["cloudwatchRoleArn"].text(),
            w.aws.count("UpdateAccount")
        ),
        (&*role, 1)
    );
    assert_eq!(w.dependents().await, ["billing"]);
}

#[tokio::test]
async fn the_fan_out_example_takes_an_upload_to_both_teams_queues_with_no_aws_resource() {
    let w = World::new().await;
    let mut all = Vec::new();
    for (folder, program) in [
        ("platform", "terraform"),
        ("search", "tofu"),
        ("audit", "terraform"),
    ] {
        let tf = Terraform::example(&w, program, &format!("fan-out/{folder}")).await;
        let tf = tf.with("TF_VAR_bucket", &w.aws.bucket_name());
        tf.apply().await.ok();
        let lock = std::fs::read_to_string(tf.dir.join(".terraform.lock.hcl")).unwrap();
        assert!(!lock.contains("/aws"), "{lock}");
        all.push(tf);
    }
    let hears_of = async |queue: &str, key: &str| {
        let asked = w.aws.queue(queue).and(json!({"MaxNumberOfMessages": 10}));
        w.aws
            .by_hand("sqs", "ReceiveMessage", asked)
            .await
            .contains(key)
    };
    w.aws.put_on_bucket("/first.txt", "text").await;
    assert!(
        hears_of("search-uploads", "first.txt").await
            && hears_of("audit-uploads", "first.txt").await
    );
    let key = w
        .get("/v1/lookup?kind=kms_key&name=alias/uploads")
        .await
        .ok()["resource"]["outputs"]["arn"]
        .take();
    let settings = w
        .aws
        .queue("audit-uploads")
        .and(json!({"AttributeNames": ["All"]}));
    let topic = json!({"TopicArn": w.aws.regional("sns", "uploads")});
    for shown in [
        w.aws.of_bucket("encryption").await,
        w.aws.by_hand("sns", "GetTopicAttributes", topic).await,
        w.aws.by_hand("sqs", "GetQueueAttributes", settings).await,
    ] {
        assert_mentions(&shown, &[key.text()]);
    }

    all[1].destroy().await.ok();
    w.aws.put_on_bucket("/second.txt", "text").await;
    assert!(
        !hears_of("search-uploads", "second.txt").await
            && hears_of("audit-uploads", "second.txt").await
    );
    for tf in [&all[0], &all[2]] {
        tf.plan().await.ok();
    }
}
