//! One cluster for many teams, while EKS takes its time.

use axum::http::Method;
use futures_util::future::join_all;
use nix::sys::signal::Signal;

use super::*;

const SUBNETS: [&str; 2] = ["subnet-0a", "subnet-0b"];
const UNDER_WAY: &str = "findings where code = 'under_way'";

fn group(w: &World, instance_type: &str, max_size: u8) -> Value {
    json!({"node_role_arn": w.arn("role/nodes"), "subnet_ids": SUBNETS, "instance_types": [instance_type], "min_size": 1, "max_size": max_size})
}

fn asks(w: &World, consumer: &str, more: Value) -> Value {
    let spec = json!({"role_arn": w.arn("role/eks"), "subnet_ids": SUBNETS});
    request(consumer, "eks_cluster", "main", spec.and(more))
}

fn asks_for(w: &World, consumer: &str, instance_type: &str, max_size: u8) -> Value {
    asks(
        w,
        consumer,
        json!({"node_groups": {consumer: group(w, instance_type, max_size)}}),
    )
}

/// Like `web=m5.large`, by their keys.
async fn groups(w: &World) -> Vec<String> {
    let all = w.aws.node_groups("main").await.into_values();
    all.map(|it| {
        format!(
            "{}={}",
            it["tags"]["ensured:key"].text(),
            it["instanceTypes"][0].text()
        )
    })
    .collect()
}

/// Runs `work`. EKS ends each thing only once the registry has had to wait for it.
async fn while_eks_is_slow<T>(w: &World, work: impl Future<Output = T>) -> T {
    w.aws.slow_down_eks();
    let eks = async {
        loop {
            w.aws.eks_at_work().await;
            eventually("a wait", async || {
                (w.ground.db.count(UNDER_WAY).await > 0).then_some(())
            })
            .await;
            w.aws.end_eks_work(true).await;
        }
    };
    tokio::select! {
        done = work => done,
        () = eks => unreachable!(),
    }
}

/// With no caller: EKS and the reconciler take turns.
async fn settle(w: &World) {
    eventually("the reconciler to finish", async || {
        w.aws.end_eks_work(true).await;
        w.reconcile().await;
        (w.ground
            .db
            .count(&format!(
                "resources where proposal is not null or exists (select from {UNDER_WAY})"
            ))
            .await
            == 0)
            .then_some(())
    })
    .await;
}

#[tokio::test]
async fn three_configurations_share_one_cluster_and_each_changes_its_own_group_alone() {
    let w = World::new().await;
    let names = ["web", "batch", "search"];
    let main = |name: &str, instance_type: &str, max_size: u8| {
        let own = json!({name: group(&w, instance_type, max_size)});
        let (common, subnets) = (
            format!(
                "name = \"main\"\nrole_arn = {:?}\nnode_groups = {own}",
                w.arn("role/eks")
            ),
            json!(SUBNETS),
        );
        match name {
            "web" => module(
                "eks-cluster",
                name,
                &format!("{common}\nvpc_config = {{ subnet_ids = {subnets} }}"),
            ),
            _ => format!(
                "resource \"ensured_eks_cluster\" \"it\" {{\n{common}\nsubnet_ids = {subnets}\n}}\n"
            ),
        }
    };
    let all = [
        Terraform::new(&w, "terraform", "web", &main("web", "m5.large", 3)).await,
        Terraform::with_provider(&w, "terraform", "batch", &main("batch", "m5.large", 3)).await,
        Terraform::with_provider(&w, "tofu", "search", &main("search", "m5.large", 3)).await,
    ];
    while_eks_is_slow(
        &w,
        join_all(all.iter().map(async |tf| tf.apply().await.ok())),
    )
    .await;
    assert_eq!(
        (w.aws.count("CreateCluster"), w.aws.count("CreateNodegroup")),
        (1, 3)
    );
    assert_eq!(
        groups(&w).await,
        ["batch=m5.large", "search=m5.large", "web=m5.large"]
    );
    w.aws.take_eks_history();

    all[0].write(&main("web", "m5.large", 9));
    assert_mentions(
        &while_eks_is_slow(&w, all[0].apply()).await.ok().said(),
        &["web changes in place"],
    );
    assert_eq!(
        w.aws.take_eks_history(),
        ["main/web UPDATING", "main/web ACTIVE"]
    );
    assert_eq!(
        w.aws.node_groups("main").await["web"]["scalingConfig"]["maxSize"],
        9
    );

    all[1].write(&main("batch", "c7g.large", 3));
    assert_mentions(
        &while_eks_is_slow(&w, all[1].apply()).await.ok().said(),
        &["batch is replaced", "`instance_types`"],
    );
    let successor = w.aws.node_groups("main").await.into_keys().next().unwrap();
    let successor = |status| format!("main/{successor} {status}");
    assert_eq!(
        w.aws.take_eks_history(),
        [
            &successor("CREATING"),
            &successor("ACTIVE"),
            "main/batch DELETING",
            "main/batch GONE"
        ]
    );

    let creator = w.items("/v1/events?action=create").await[0]["consumer"].take();
    let creator = names.iter().position(|name| creator == *name).unwrap();
    all[creator].destroy().await.ok();
    settle(&w).await;
    w.collect().await;
    let mut left = vec!["batch=c7g.large", "search=m5.large", "web=m5.large"];
    left.retain(|it| !it.starts_with(names[creator]));
    assert_eq!(groups(&w).await, left);
    all[(creator + 1) % 3].plan().await.ok();
    assert_eq!(
        (w.aws.count("CreateCluster"), w.aws.count("DeleteCluster")),
        (1, 0)
    );
}

#[tokio::test]
async fn another_replica_finishes_a_creation_or_a_replacement_whose_writer_was_killed() {
    // Just after a call, when nothing of it is stored, or else while EKS works.
    for moment in [
        Some("CreateCluster"),
        None,
        Some("CreateNodegroup"),
        Some("DeleteNodegroup"),
    ] {
        let w = World::new().await;
        w.aws.slow_down_eks();
        for instance_type in ["m5.large", "c7g.large"] {
            let (mut victim, asking) =
                (w.replica(&[]).await, asks_for(&w, "web", instance_type, 3));
            let replaces = instance_type == "c7g.large";
            let is_now =
                |it: &&str| *it == "CreateNodegroup" || (*it == "DeleteNodegroup") == replaces;
            if let Some(action) = moment.filter(is_now) {
                w.aws.next(
                    1,
                    action,
                    Effect::SignalAfter(victim.pid(), Signal::SIGKILL),
                );
                while victim.ensure(&asking).await.status != 0 {
                    w.aws.end_eks_work(true).await;
                }
            } else {
                victim.ensure(&asking).await.refused(503, "in_progress");
                victim.stop(Signal::SIGKILL).await;
            }
            w.ground.db.execute("delete from claims").await;

            settle(&w).await;

            assert_eq!(
                groups(&w).await,
                [format!("web={instance_type}")],
                "{moment:?}"
            );
            assert_eq!(
                w.replan(&asking).await.does("none")["resource"]["origin"],
                "created"
            );
        }
        let writes = w.aws.take_writes();
        assert_eq!(
            writes,
            [
                "CreateCluster",
                "CreateNodegroup",
                "CreateNodegroup",
                "DeleteNodegroup"
            ],
            "{moment:?}"
        );
    }
}

#[tokio::test]
async fn an_autoscalers_size_is_no_drift_and_outlasts_a_resize_and_a_replacement() {
    let w = World::with_clock("", &[]).await;
    let asking = |instance_type, max_size| {
        let mut asking = asks_for(&w, "web", instance_type, max_size);
        asking["spec"]["node_groups"]["web"]["desired_size"] = 2.into();
        asking
    };
    let size = async || {
        w.aws.node_groups("main").await.pop_first().unwrap().1["scalingConfig"]["desiredSize"]
            .take()
    };
    let made = w.ensure(&asking("m5.large", 9)).await.does("create");
    assert_eq!(size().await, 2);
    w.advance(HOUR).await;
    let scaling = json!({"scalingConfig": {"desiredSize": 7}});
    w.aws
        .eks_by_hand(
            Method::POST,
            "/clusters/main/node-groups/web/update-config",
            scaling,
        )
        .await;

    assert_eq!(
        w.replan(&asking("m5.large", 9)).await.does("none")["warnings"],
        json!([])
    );
    assert_eq!(w.detail(&made).await["drift"], json!([]));
    for (instance_type, max_size, expected) in
        [("m5.large", 8, 7), ("c7g.large", 8, 7), ("c7g.large", 5, 5)]
    {
        w.ensure(&asking(instance_type, max_size))
            .await
            .does("update");
        assert_eq!(size().await, expected);
    }
}

#[tokio::test]
async fn what_is_under_way_is_shown_and_holds_no_claim_and_a_failed_successor_leaves_the_old_group()
{
    let w = World::new().await;
    let made = w
        .ensure(&asks_for(&w, "web", "m5.large", 3))
        .await
        .does("create");
    w.aws.slow_down_eks();
    let replacing = asks_for(&w, "web", "c7g.large", 3);
    let doing = "EKS is creating the node group web-";
    assert_mentions(
        &w.ensure(&replacing).await.refused(503, "in_progress"),
        &[doing],
    );

    let is_free =
        async || (w.ground.db.count("claims where expires_at > now()").await == 0).then_some(());
    eventually("the claim to be given back", is_free).await;
    let planned = w
        .plan(&asks_for(&w, "batch", "m5.large", 3))
        .await
        .does("update");
    assert_eq!(
        planned["warnings"].each("code"),
        ["under_way", "shared_change"]
    );
    assert_mentions(
        &w.cli(&["show", "eks_cluster", "main"]).await.ok().stdout,
        &["under way since", doing],
    );
    assert_mentions(
        &w.get(&format!("/resources/{}", made["resource"]["id"].text()))
            .await
            .text,
        &["Under way", doing],
    );

    w.aws.end_eks_work(false).await;
    assert_mentions(
        &w.ensure(&replacing).await.refused(424, "cloud_refused"),
        &["failed to join"],
    );
    settle(&w).await;
    assert_eq!(groups(&w).await, ["web=m5.large"]);
    w.replan(&asks_for(&w, "web", "m5.large", 3))
        .await
        .does("none");
}

#[tokio::test]
async fn a_replacement_stands_if_its_predecessor_will_not_go_and_spares_a_namesake() {
    let w = World::new().await;
    w.ensure(&asks_for(&w, "web", "m5.large", 3))
        .await
        .does("create");
    w.aws.slow_down_eks();
    let replacing = asks_for(&w, "web", "c7g.large", 3);
    for succeeds in [true, false] {
        w.ensure(&replacing).await.refused(503, "in_progress");
        w.aws.end_eks_work(succeeds).await;
    }
    let replaced = w.ensure(&replacing).await.ok();
    w.replan(&replacing).await.does("none");
    assert_eq!(
        w.detail(&replaced).await["foreign_parts"],
        json!(["node_groups.web/web"])
    );

    let namesake =
        json!({"nodegroupName": "web", "nodeRole": w.arn("role/others"), "subnets": SUBNETS});
    for (method, path, body) in [
        (Method::DELETE, "/web", Value::Null),
        (Method::POST, "", namesake),
    ] {
        w.aws
            .eks_by_hand(method, &format!("/clusters/main/node-groups{path}"), body)
            .await;
        w.aws.end_eks_work(true).await;
    }
    w.release(&replacing).await.ok();
    settle(&w).await;
    w.collect().await;
    assert_eq!(
        Vec::from_iter(w.aws.node_groups("main").await.into_keys()),
        ["web"]
    );
    assert_eq!(w.aws.count("DeleteNodegroup"), 2);
}

#[tokio::test]
async fn the_command_line_waits_for_one_update_after_another_and_for_one_that_eks_began() {
    let w = World::new().await;
    w.ensure(&asks(&w, "a", json!({"version": "1.31"})))
        .await
        .does("create");
    w.aws.slow_down_eks();
    w.aws
        .eks_by_hand(
            Method::POST,
            "/clusters/main/update-config",
            json!({"resourcesVpcConfig": {}}),
        )
        .await;
    let mut pool = group(&w, "m5.large", 3);
    pool["version"] = "1.32".into();
    let more = json!({"version": "1.32", "endpoint_private_access": true, "endpoint_public_access": false, "node_groups": {"web": pool}});
    let asking = asks(&w, "a", more);
    let spec = w.file("spec.json", asking["spec"].to_string());

    let ensuring = [
        "ensure",
        "eks_cluster",
        "main",
        "--consumer",
        "a",
        "--spec",
        &spec,
    ];
    let said = while_eks_is_slow(&w, w.cli(&ensuring)).await.ok().stderr;

    assert_mentions(
        &said,
        &["EKS is finishing another change before changing `version`"],
    );
    let updates = w
        .aws
        .take_eks_history()
        .into_iter()
        .filter(|it| it == "main UPDATING");
    assert_eq!(updates.count(), 3);
    assert_eq!(w.replan(&asking).await.does("none")["warnings"], json!([]));
}

#[tokio::test]
async fn a_delete_spares_a_cluster_with_a_foreign_group_and_else_outlives_its_request() {
    let w = World::new().await;
    let asking = asks_for(&w, "web", "m5.large", 3).and(json!({"on_release": "keep"}));
    let made = w.ensure(&asking).await.does("create");
    let foreign =
        json!({"nodegroupName": "old", "nodeRole": w.arn("role/nodes"), "subnets": SUBNETS});
    w.aws
        .eks_by_hand(Method::POST, "/clusters/main/node-groups", foreign)
        .await;
    w.release(&asking).await.ok();
    assert_mentions(
        &w.delete(&made).await.refused(409, "in_use"),
        &["node_groups.old"],
    );
    w.aws
        .eks_by_hand(
            Method::DELETE,
            "/clusters/main/node-groups/old",
            Value::Null,
        )
        .await;
    w.aws.take_eks_history();

    w.aws.slow_down_eks();
    w.delete(&made).await.refused(503, "in_progress");
    settle(&w).await;

    assert_eq!(
        w.aws.take_eks_history(),
        [
            "main/web DELETING",
            "main/web GONE",
            "main DELETING",
            "main GONE"
        ]
    );
    assert_eq!(w.detail(&made).await["status"], "deleted");
}

#[tokio::test]
async fn the_example_makes_a_cluster_and_configures_the_kubernetes_provider_from_it() {
    let (w, kubernetes) = (World::new().await, Kubernetes::start().await);
    w.aws.give_clusters(&kubernetes);
    let token = std::fs::read_to_string(&kubernetes.token_file).unwrap();
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": token.trim()}});
    // The API server knows nothing of IAM, so this stands for `aws eks get-token`.
    let signing_in = json!([
        "sh",
        "-c",
        format!("cat {}", w.file("credential", credential.to_string()))
    ]);
    let tf = (Terraform::example(&w, "terraform", "shared-cluster").await)
        .with("TF_VAR_subnet_ids", &json!(SUBNETS).to_string())
        .with("TF_VAR_admin_role_arn", &w.arn("role/admin"))
        .with("TF_VAR_cluster_role_arn", &w.arn("role/eks"))
        .with("TF_VAR_node_role_arn", &w.arn("role/nodes"))
        .with("TF_VAR_token_command", &signing_in.to_string());
    let apply = || {
        let mut staged = tf.beside("ensured");
        staged
            .args(["apply", "--auto-approve"])
            .env("ENSURED_URL", &w.url)
            .env("TF_CLI_ARGS", "-no-color");
        run(staged)
    };

    let first = while_eks_is_slow(&w, apply()).await.ok();

    assert_mentions(&first.stderr, &["stage 2 of 2"]);
    assert_eq!(kubernetes.get("/api/v1/namespaces/web").await.status, 200);
    assert_eq!(groups(&w).await, ["web=m5.large"]);
    assert_mentions(&apply().await.ok().stdout, &["No changes."]);
}

#[tokio::test]
async fn access_entries_come_change_and_go_on_ministack() {
    let ministack = Ministack::start();
    let w = World::with("", &[("AWS_ENDPOINT_URL", &ministack.url)]).await;
    let role = |name: &str| format!("arn:aws:iam::000000000000:role/{name}");
    let admitting = |consumer: &str, more: Value| {
        let entry = json!({"principal_arn": role(consumer)}).and(more);
        let spec = json!({"role_arn": role("eks"), "subnet_ids": SUBNETS, "access_entries": {"own": entry}});
        request(consumer, "eks_cluster", "main", spec)
    };
    let policy =
        |name: &str| format!("arn:aws:eks::aws:cluster-access-policy/AmazonEKS{name}Policy");
    let viewing = admitting(
        "a",
        json!({"policy_associations": [{"policy_arn": policy("View"), "type": "cluster"}]}),
    );
    let editing = admitting(
        "a",
        json!({"kubernetes_groups": "dev", "policy_associations": [{"policy_arn": policy("Edit"), "namespaces": "a"}]}),
    );
    let other = admitting("b", json!({"kubernetes_groups": "ops"}));
    for asking in [&viewing, &other, &editing] {
        w.ensure_as_modules_do(asking).await.ok();
        assert_eq!(w.replan(asking).await.does("none")["warnings"], json!([]));
    }
    let entry = format!(
        "/clusters/main/access-entries/{}",
        role("a").replace(':', "%3A").replace('/', "%2F")
    );
    assert_eq!(
        ministack.eks(&entry).await["accessEntry"]["kubernetesGroups"],
        json!(["dev"])
    );
    let policies =
        ministack.eks(&format!("{entry}/access-policies")).await["associatedAccessPolicies"].take();
    assert_eq!(
        (
            policies.each("policyArn"),
            &policies[0]["accessScope"]["namespaces"]
        ),
        (vec![&*policy("Edit")], &json!(["a"]))
    );

    w.release(&editing).await.ok();
    assert_eq!(
        ministack.eks("/clusters/main/access-entries").await["accessEntries"],
        json!([role("b")])
    );
}
