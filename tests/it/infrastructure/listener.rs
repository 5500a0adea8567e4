//! Many services' rules on one listener, which is found and never made.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use uuid::Uuid;

use super::*;

struct Listener {
    aws: Proxy,
    arn: String,
}

/// As AWS has it.
#[derive(Clone, Debug, PartialEq)]
struct Rule {
    arn: String,
    hosts: Vec<String>,
    paths: Vec<String>,
    group: String,
}

impl Listener {
    /// An owner has taken it over.
    async fn shared(w: &World) -> Self {
        let it = Self {
            aws: w.aws.clone(),
            arn: w.aws.make_listener().await,
        };
        let owning = request("platform", "lb_listener", &it.arn, json!({}));
        w.ensure(&owning.and(json!({"take_over": true}))).await.ok();
        it
    }

    /// `route` is like `host/path`, with either left out.
    fn asks(&self, consumer: &str, route: &str, group: &str) -> Value {
        let (host, path) = route.split_at(route.find('/').unwrap_or(route.len()));
        let rule = json!({"host_headers": host, "path_patterns": path, "target_group_arn": group});
        request(
            consumer,
            "lb_listener",
            &self.arn,
            json!({"rules": {consumer: rule}}),
        )
    }

    /// By priority.
    async fn rules(&self) -> BTreeMap<u32, Rule> {
        let listed = self
            .aws
            .elb("DescribeRules", json!({"ListenerArn": self.arn}))
            .await;
        let all = listed.split("<RuleArn>").skip(1).filter_map(|text| {
            let values = |config| {
                Vec::from_iter(
                    xml(text, config)
                        .iter()
                        .flat_map(|it| xml(it, "member"))
                        .map(str::to_owned),
                )
            };
            let rule = Rule {
                arn: text.split('<').next()?.to_owned(),
                hosts: values("HostHeaderConfig"),
                paths: values("PathPatternConfig"),
                group: xml(text, "TargetGroupArn").first()?.to_string(),
            };
            Some((xml(text, "Priority")[0].parse().ok()?, rule))
        });
        all.collect()
    }

    async fn add_by_hand(&self, priority: u32, path: &str, group: &str) {
        let asked = json!({"ListenerArn": self.arn, "Priority": priority, "Conditions.member.1.Field": "path-pattern",
            "Conditions.member.1.PathPatternConfig.Values.member.1": path, "Actions.member.1.Type": "forward", "Actions.member.1.TargetGroupArn": group});
        self.aws.elb("CreateRule", asked).await;
    }
}

/// As a load balancer does: the first rule that matches. The patterns have a star at one end, or none.
fn route<'a>(rules: &'a BTreeMap<u32, Rule>, host: &str, path: &str) -> &'a str {
    let matches = |pattern: &String, text: &str| match pattern.split_once('*') {
        Some((start, end)) => text.starts_with(start) && text.ends_with(end),
        None => pattern == text,
    };
    let takes = |patterns: &[String], text| {
        patterns.is_empty() || patterns.iter().any(|it| matches(it, text))
    };
    let first = rules
        .values()
        .find(|it| takes(&it.hosts, host) && takes(&it.paths, path));
    first.map_or("", |it| &it.group)
}

#[tokio::test]
async fn thirty_services_add_rules_at_once_and_each_request_reaches_the_narrowest() {
    let w = World::new().await;
    let replica = w.replica(&[]).await;
    // Each has a request that it matches more narrowly than any other does. Most of those match several.
    let mut services = Vec::new();
    for (host, asked_host) in [
        ("", "other.org"),
        ("*.example.com", "a.example.com"),
        ("shop.example.com", "shop.example.com"),
    ] {
        for path in [
            "/*",
            "/api/*",
            "/api/v1/*",
            "/api/v1/orders/*",
            "/api/v1/orders/new",
            "/api/v2/*",
            "/api/v2/users/*",
            "/static/*",
            "/static/img/*",
            "/health",
        ] {
            let name = format!("s{}", services.len());
            let group = w.aws.make_target_group(&name).await;
            services.push((
                name,
                format!("{host}{path}"),
                group,
                asked_host,
                path.replace('*', "x"),
            ));
        }
    }
    for seed in (0..4).map(Uuid::from_u128) {
        let it = Listener::shared(&w).await;
        it.add_by_hand(25_000, "/legacy", &services[0].2).await;
        let foreign = it.rules().await[&25_000].clone();
        services.sort_by_key(|service| Uuid::new_v5(&seed, service.0.as_bytes()));
        let requests = Vec::from_iter(
            services
                .iter()
                .map(|(name, route, group, ..)| it.asks(name, route, group)),
        );
        let racers = requests
            .iter()
            .zip([&w.server, &replica].into_iter().cycle());
        for reply in join_all(racers.map(|(request, server)| server.ensure(request))).await {
            reply.does("update");
        }

        let mut rules = it.rules().await;
        assert_eq!((rules.len(), &rules[&25_000]), (31, &foreign));
        for (name, _, group, host, path) in &services {
            assert_eq!(route(&rules, host, path), group, "{name}: {host}{path}");
        }
        assert_eq!(
            w.replan(&requests[0]).await.does("none")["warnings"],
            json!([])
        );

        w.aws.take_writes();
        for (request, (_, _, group, ..)) in requests.iter().zip(&services).take(5) {
            w.release(request).await.ok();
            rules.retain(|priority, rule| *priority == 25_000 || rule.group != *group);
        }
        assert_eq!(
            (it.rules().await, w.aws.take_writes()),
            (rules, vec!["DeleteRule".to_owned(); 5])
        );
    }
}

#[tokio::test]
async fn it_lives_through_adoption_take_over_conflict_drift_release_and_delete() {
    let w = World::with_clock("", &[]).await;
    let it = Listener {
        aws: w.aws.clone(),
        arn: w.aws.make_listener().await,
    };
    let group = w.aws.make_target_group("web").await;
    let (wide, narrow) = (
        it.asks("a", "/api/*", &group),
        it.asks("b", "/api/orders/*", &group),
    );
    let elsewhere = wide
        .clone()
        .and(json!({"name": it.arn.replace(":listener/app/", ":listener/app/no")}));
    assert_mentions(
        &w.ensure(&elsewhere).await.refused(404, "not_found"),
        &["never makes a listener"],
    );
    assert_mentions(
        &w.ensure(&wide).await.refused(409, "spec_conflict"),
        &["take_over"],
    );
    assert_eq!(w.aws.take_writes(), NONE);

    let taken = w
        .ensure(&wide.clone().and(json!({"take_over": true})))
        .await
        .does("update");
    w.ensure(&narrow).await.does("update");
    let twin = w
        .ensure(&it.asks("c", "/api/*", &group))
        .await
        .refused(409, "spec_conflict");
    assert_mentions(&twin, &["rules.a", "both are for the path /api/*"]);

    w.advance(HOUR).await;
    let order = async || {
        Vec::from_iter(
            it.rules()
                .await
                .into_values()
                .map(|mut rule| rule.paths.remove(0)),
        )
    };
    let last = it.rules().await.pop_last().unwrap().1.arn;
    w.aws
        .elb(
            "SetRulePriorities",
            json!({"RulePriorities.member.1.RuleArn": last, "RulePriorities.member.1.Priority": 1}),
        )
        .await;
    assert_eq!(order().await, ["/api/*", "/api/orders/*"]);
    w.replan(&narrow).await.does("update");
    w.ensure(&narrow).await.does("update");
    assert_eq!(order().await, ["/api/orders/*", "/api/*"]);
    w.replan(&wide).await.does("none");

    let mut pinned = narrow.clone();
    pinned["spec"]["rules"]["b"]["priority"] = 7.into();
    for request in [&pinned, &narrow] {
        w.ensure(request).await.does("update");
        w.replan(request).await.does("none");
        assert_eq!(it.rules().await[&7].paths, ["/api/orders/*"]);
    }

    w.delete(&taken).await.refused(409, "in_use");
    for request in [&wide, &narrow] {
        w.release(request).await.ok();
    }
    assert_eq!(w.delete(&taken).await.ok()["removed_from_cloud"], false);
    assert!(it.rules().await.is_empty());
    crate::kinds::makes_only_the_printed_calls(&w).await;
}

#[tokio::test]
async fn it_converges_after_a_crash_or_a_lost_reply_at_each_write() {
    let w = World::new().await;
    let group = w.aws.make_target_group("web").await;
    for (action, kills) in [
        "CreateRule",
        "SetRulePriorities",
        "ModifyRule",
        "DeleteRule",
    ]
    .into_iter()
    .flat_map(|it| [(it, true), (it, false)])
    {
        let it = Listener::shared(&w).await;
        w.ensure(&it.asks("other", "/a/b/*", &group)).await.ok();
        let victim = w.replica(&[]).await;
        w.aws.next(
            1,
            action,
            if kills {
                Effect::SignalAfter(victim.pid(), Signal::SIGKILL)
            } else {
                Effect::LoseReply
            },
        );
        let steps = [
            (Some("/a/*"), &["/a/b/*", "/a/*"][..]),
            (Some("/a/b/c"), &["/a/b/c", "/a/b/*"]),
            (None, &["/a/b/*"]),
        ];
        for (path, expected) in steps {
            let asking = it.asks("a", path.unwrap_or_default(), &group);
            let step = async |api: &Api| match path {
                Some(_) => api.ensure_as_modules_do(&asking).await,
                None => api.release(&asking).await,
            };
            if step(&victim).await.status == 0 {
                w.ground.db.execute("delete from claims").await;
                step(&w).await.ok();
                w.reconcile().await;
            }
            let paths = Vec::from_iter(it.rules().await.into_values().flat_map(|rule| rule.paths));
            assert_eq!(paths, expected, "{action}");
        }
    }
    assert_eq!(w.aws.struck(|_| true), 8);
}
