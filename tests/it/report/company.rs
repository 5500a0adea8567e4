//! One made-up company, seeded once through the API: 2 accounts, 305 resources of all kinds and 200 consumers.
//! The tests that share it only read.

use ensured_core::kinds::samples;
use futures_util::future::join_all;
use tokio::sync::{OnceCell, oneshot};

use super::*;

pub const TEAMS: [&str; 8] = [
    "billing",
    "data",
    "identity",
    "mobile",
    "orders",
    "payments",
    "search",
    "search-ranking",
];
const SERVICES: [&str; 25] = [
    "iam",
    "platform",
    "network",
    "api",
    "worker",
    "scheduler",
    "gateway",
    "exporter",
    "importer",
    "queues",
    "events",
    "config",
    "admin",
    "audit",
    "backfill",
    "cache",
    "canary",
    "cron",
    "digest",
    "indexer",
    "mailer",
    "metrics",
    "reports",
    "web",
    "webhooks",
];
/// What each team has, each kind before those that name it.
const HOLDINGS: [(&str, usize); 11] = [
    ("iam_policy", 5),
    ("iam_role", 10),
    ("iam_instance_profile", 2),
    ("kms_key", 1),
    ("log_group", 4),
    ("ecr_repository", 3),
    ("s3_bucket", 2),
    ("sqs_queue", 4),
    ("sns_topic", 2),
    ("route53_record", 1),
    ("published", 3),
];
/// In place of the last consumer of each team but the first.
pub const ODD_NAMES: [&str; 7] = [
    HOSTILE,
    "prod/__under_scored__/*bold* `code` [link](x)",
    "prod/équipe données/支付服务 🚀",
    "1. www.example.com direction TB end",
    "prod/a-very-long-name-that-goes-on-and-on/through-several-folders/and-differs-only-at-its-end/eu-west-1",
    "prod/a-very-long-name-that-goes-on-and-on/through-several-folders/and-differs-only-at-its-end/eu-west-2",
    "@prod/100% o'brien,\"quoted\"",
];
pub const SHARED_ROLE: &str = "ecs-task-execution";

pub struct Company {
    pub admin: Api,
    /// Sees the consumers of `orders`, and its resources and the shared role and bucket.
    pub scoped: Api,
    pub bucket: String,
}

pub async fn company() -> &'static Company {
    static COMPANY: OnceCell<Company> = OnceCell::const_new();
    let start = async || {
        let (seeded, company) = oneshot::channel();
        // Its proxy must outlive the runtime of the test that came first.
        std::thread::spawn(|| {
            tokio::runtime::Runtime::new().unwrap().block_on(async {
                let (w, company) = seed().await;
                let _guard = Daemon::guarding(w.server.pid(), w.ground.dir.path());
                let _ = seeded.send(company);
                std::future::pending::<()>().await
            })
        });
        company.await.expect("the seeding failed")
    };
    COMPANY.get_or_init(start).await
}

impl Company {
    pub fn viewers(&self) -> [&Api; 2] {
        [&self.admin, &self.scoped]
    }

    pub async fn page_of(&self, name: &str) -> String {
        let live = all_items(&self.admin, &format!("/v1/resources?q={}", encoded(name))).await;
        let gone = all_items(&self.admin, "/v1/resources?status=deleted").await;
        let item = live
            .list()
            .iter()
            .chain(gone.list())
            .find(|item| item["name"] == name)
            .unwrap();
        format!("/resources/{}", item["id"].text())
    }
}

fn consumer(team: usize, service: usize) -> String {
    match (team, service) {
        (1.., 24) => ODD_NAMES[team - 1].to_owned(),
        _ => format!("prod/{}/{}", TEAMS[team], SERVICES[service]),
    }
}

fn asks(team: usize, service: usize, kind: &str, name: &str, spec: Value) -> Value {
    let source = json!({"owner": TEAMS[team], "contact": format!("#ask-{}", TEAMS[team])});
    request(&consumer(team, service), kind, name, spec).and(json!({"source": source}))
}

/// The last two teams have an account of their own, but for their DNS records.
fn holding(
    w: &World,
    zone: &str,
    team: usize,
    kind: &str,
    number: usize,
) -> (String, Value, &'static str) {
    let (account, id) = match team >= 6 && kind != "route53_record" {
        true => ("other", w.aws.other_account()),
        false => ("default", w.aws.account.clone()),
    };
    let (team, purpose) = (TEAMS[team], SERVICES[number + 3]);
    let name = format!("{team}-{purpose}");
    let (name, spec) = match kind {
        "iam_policy" => (
            format!("{name}-access"),
            json!({"policy": allowing("dynamodb:GetItem")}),
        ),
        "iam_role" => {
            let attached = Vec::from_iter(
                (number < 5).then(|| format!("arn:aws:iam::{id}:policy/{name}-access")),
            );
            (
                name,
                json!({"assume_role_policy": trust(), "description": "Runs the service", "managed_policy_arns": attached}),
            )
        }
        "iam_instance_profile" => (format!("{name}-instances"), json!({"role": name})),
        "log_group" => (
            format!(
                "/aws/ecs/containerinsights/production-cluster/{team}/application-logs/{purpose}"
            ),
            json!({"retention_in_days": 30}),
        ),
        "ecr_repository" => (format!("{team}/{purpose}"), json!({})),
        "s3_bucket" => (format!("{name}-{id}"), json!({"versioning": true})),
        "route53_record" => (
            format!("{zone}/_verify.{team}.example.com/TXT"),
            json!({"records": [team]}),
        ),
        "published" => (
            format!("{team}/{purpose}/database"),
            json!({"outputs": {"host": format!("{name}.internal")}}),
        ),
        _ => (format!("{name}-{}", &kind[4..]), json!({})),
    };
    (name, spec, account)
}

async fn seed_team(w: &World, zone: &str, team: usize) {
    let all = HOLDINGS
        .iter()
        .flat_map(|&(kind, count)| (0..count).map(move |number| (kind, number)));
    for (index, (kind, number)) in all.enumerate() {
        let (name, spec, account) = holding(w, zone, team, kind, number);
        for (service, spec) in [(index * 12 / 37, spec), (12 + index % 13, Value::Null)] {
            w.ensure(&asks(team, service, kind, &name, spec).and(json!({"account": account})))
                .await
                .ok();
        }
    }
}

/// Five consumers of each team declare the role, and all others use it.
async fn seed_shared(w: &World) {
    for (team, service) in (0..8).flat_map(|team| (0..25).map(move |service| (team, service))) {
        let spec = if service < 5 {
            json!({"assume_role_policy": trust(), "description": "Starts tasks"})
        } else {
            Value::Null
        };
        w.ensure(&asks(team, service, "iam_role", SHARED_ROLE, spec))
            .await
            .ok();
    }
    let bucket = w.aws.bucket_name();
    let statement = |service: &str, prefix: &str| json!({"Effect": "Allow", "Principal": {"Service": service}, "Action": "s3:PutObject", "Resource": format!("arn:aws:s3:::{bucket}/{prefix}/*")});
    for team in [0, 4, 5] {
        let name = TEAMS[team];
        let spec = json!({"policy_statements": {name: statement("logs.amazonaws.com", name)}, "lifecycle_rules": {name: {"prefix": format!("{name}/"), "expiration_days": 90}}});
        w.ensure(&asks(team, 3, "s3_bucket", &bucket, spec))
            .await
            .ok();
    }
    for (team, service) in (0..8).flat_map(|team| (6..11).map(move |service| (team, service))) {
        let name = format!("{}-{}", TEAMS[team], SERVICES[service]);
        let spec = json!({"policy_statements": {format!("to-{name}"): statement("logs.amazonaws.com", &name)}});
        w.ensure(&asks(team, service, "s3_bucket", &bucket, spec))
            .await
            .ok();
    }
    let mut policy = w.aws.bucket_policy().await;
    policy["Statement"]
        .as_array_mut()
        .unwrap()
        .push(statement("cloudtrail.amazonaws.com", "trail"));
    w.aws.put_on_bucket("?policy", &policy.to_string()).await;
    let issuer = json!({"client_ids": ["sts.amazonaws.com"], "thumbprints": ["ab".repeat(20)]});
    w.ensure(&asks(
        2,
        0,
        "iam_oidc_provider",
        "token.actions.githubusercontent.com",
        issuer,
    ))
    .await
    .ok();
    w.ensure(&asks(
        2,
        0,
        "iam_service_linked_role",
        "autoscaling.amazonaws.com",
        json!({}),
    ))
    .await
    .ok();
}

/// One of each kind that has parts of its own, or that a region has few of.
async fn seed_infrastructure(w: &World) {
    let all = samples::all("/", ["", ""]).into_iter();
    for sample in all.skip_while(|it| it.kind != "log_resource_policy") {
        let sample = w.aws.furnish(sample).await;
        let asking = asks(
            2,
            1,
            sample.kind,
            &sample
                .name
                .replace("ensured-sample-#", &sample.kind.replace('_', "-")),
            sample.first,
        );
        w.ensure(&asking.and(json!({"take_over": sample.kind == "lb_listener"})))
            .await
            .ok();
    }
}

/// What a quarter's work leaves behind.
async fn seed_trouble(w: &World) {
    let retired = asks(
        0,
        3,
        "iam_role",
        "billing-retired",
        json!({"assume_role_policy": trust()}),
    );
    w.ensure(&retired).await.ok();
    w.release(&retired).await.ok();
    w.collect().await;
    for service in [6, 19] {
        w.release(&request(
            &consumer(1, service),
            "log_group",
            "/aws/ecs/containerinsights/production-cluster/data/application-logs/scheduler",
            Value::Null,
        ))
        .await
        .ok();
    }

    let upgrade = json!({"assume_role_policy": trust(), "description": "Starts tasks, and pulls their images"});
    w.ensure(&asks(4, 0, "iam_role", SHARED_ROLE, upgrade).and(json!({"spec_version": 2})))
        .await
        .ok();
    // It declares only its own part, so the upgrade leaves it level.
    w.ensure(&asks(
        4,
        5,
        "iam_role",
        SHARED_ROLE,
        json!({"inline_policies": {"scheduler": allowing("events:PutRule")}}),
    ))
    .await
    .ok();
    // A cycle: `config` uses the policy of `iam`, which uses what `config` publishes.
    w.ensure(&asks(
        5,
        11,
        "iam_policy",
        "payments-api-access",
        Value::Null,
    ))
    .await
    .ok();
    w.ensure(&asks(
        5,
        0,
        "published",
        "payments/api/database",
        Value::Null,
    ))
    .await
    .ok();
    let probed = json!({"outputs": {"host": "new.internal"}, "ready_when": {"probe": "closed"}});
    w.ensure(&asks(
        3,
        11,
        "published",
        "mobile/scheduler/database",
        probed,
    ))
    .await
    .ok();
    // Another team's role attaches a policy of `orders`.
    let borrowed = json!({"managed_policy_arns": [w.arn("policy/orders-exporter-access")]});
    w.ensure(&asks(0, 9, "iam_role", "billing-admin", borrowed))
        .await
        .ok();

    w.aws
        .put_inline("orders-api", "temporary-admin", allowing("*"))
        .await;
    for role in [
        "orders-worker",
        "billing-worker",
        "data-worker",
        "mobile-worker",
    ] {
        w.aws
            .iam(
                "UpdateRole",
                json!({"RoleName": role, "Description": "Edited in the console"}),
            )
            .await;
    }
    for role in ["data-importer", "identity-importer"] {
        w.aws.delete_role(role).await;
    }
    w.aws.make_role("identity-importer", trust()).await;
    w.ground.db.execute("update consumers set last_seen_at = now() - interval '45 days' where name like '%/backfill'").await;
}

async fn seed() -> (World, Company) {
    let config = format!("{OTHER_ACCOUNT}[probes.closed]\ntcp = \"127.0.0.1:1\"\n");
    let w = World::with(&config, &[("ENSURED_RATE_LIMIT", "0")]).await;
    let zone = w.aws.make_zone("example.com").await;
    join_all((0..8).map(|team| seed_team(&w, &zone, team))).await;
    seed_shared(&w).await;
    seed_infrastructure(&w).await;
    seed_trouble(&w).await;
    let longer = asks(
        1,
        7,
        "iam_role",
        "orders-gateway",
        json!({"max_session_duration": 7200}),
    );
    w.team(longer["consumer"].text())
        .await
        .ensure(&longer)
        .await
        .refused(403, "needs_approval");
    let bucket = w.aws.bucket_name();
    let scope = json!({"name": "orders", "permissions": ["read"], "consumers": ["prod/orders/*"],
        "resources": ["*/*orders*", format!("iam_role/{SHARED_ROLE}"), format!("s3_bucket/{bucket}")]});
    let scoped = w.with_token(w.post("/v1/tokens", &scope).await.ok()["token"].text());
    let company = Company {
        admin: w.with_token(&w.token),
        scoped,
        bucket,
    };
    let edited = "orders-api orders-worker billing-worker data-worker mobile-worker data-importer identity-importer";
    for name in edited.split(' ').chain([company.bucket.as_str()]) {
        w.get(&format!("/v1{}?refresh=true", company.page_of(name).await))
            .await
            .ok();
    }
    (w, company)
}
