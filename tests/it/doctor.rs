//! `ensured bootstrap` and `ensured doctor`, under moto's access control.

use std::collections::BTreeSet;

use ensured_core::kinds::{self, samples};
use ensured_core::model::schema::Life;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::harness::*;

const CONFIG: &str = r#"
    [accounts.default.guardrails]
    permissions_boundary = "arn:aws:iam::{account}:policy/ensured-boundary"
    path_prefix = "/shared/"
    allowed_managed_policies = ["arn:aws:iam::{account}:policy/shared/*"]
    allowed_principals = ["*.amazonaws.com", "arn:aws:iam::{account}:role/shared/*"]
"#;

/// An account to which the output of `ensured bootstrap` has been applied.
struct Bootstrapped {
    w: World,
    /// Of a process that acts as the service's role.
    env: Vec<(&'static str, String)>,
}

impl Bootstrapped {
    async fn new(config: &str) -> Self {
        let w = World::new().await;
        let file = w.file(
            "ensured.toml",
            format!("[accounts.default]\n{UNPACED}\n{config}").replace("{account}", &w.aws.account),
        );
        let printed = ensured(&["bootstrap", "--config", &file], &[])
            .await
            .ok()
            .stdout;
        let tf = Terraform::new(&w, "terraform", "bootstrap", &printed).await;
        tf.run("fmt -check -diff").await.ok();
        tf.apply().await.ok();

        let assumed = w
            .aws
            .by_hand(
                "sts",
                "AssumeRole",
                json!({"RoleArn": w.arn("role/ensured"), "RoleSessionName": "test"}),
            )
            .await;
        let key = |element| xml(&assumed, element)[0].to_owned();
        let env = vec![
            ("AWS_ACCESS_KEY_ID", key("AccessKeyId")),
            ("AWS_SESSION_TOKEN", key("SessionToken")),
            ("AWS_ENDPOINT_URL", w.aws.url.clone()),
            ("DATABASE_URL", w.ground.db.url.clone()),
            ("ENSURED_AWS_PATIENCE", "3s".into()),
            ("ENSURED_CONFIG", file),
        ];
        w.aws.control_access();
        w.aws.take_calls();
        Self { w, env }
    }

    fn env(&self) -> Vec<(&str, &str)> {
        self.env
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
            .collect()
    }

    async fn doctor(&self, arguments: &[&str]) -> Ran {
        ensured(&[&["doctor"], arguments].concat(), &self.env()).await
    }

    /// The status of a call that the role makes by itself, outside the registry.
    async fn status_of(&self, action: &str, parameters: Value) -> u16 {
        self.w
            .aws
            .as_role(&self.env[0].1, &self.env[1].1, action, parameters)
            .await
            .0
    }

    async fn leftovers(&self) -> String {
        let mut listed = String::new();
        for action in [
            "ListRoles",
            "ListPolicies",
            "ListInstanceProfiles",
            "ListOpenIDConnectProviders",
        ] {
            listed += &self.w.aws.iam(action, json!({})).await;
        }
        listed += &self
            .w
            .aws
            .by_hand("ecr", "DescribeRepositories", json!({}))
            .await;
        listed
            + &self
                .w
                .aws
                .by_hand("logs", "DescribeLogGroups", json!({}))
                .await
    }
}

fn failures(ran: &Ran) -> String {
    let report: Value = ran.stdout.parse().unwrap();
    let failed = report["checks"]
        .list()
        .iter()
        .filter(|check| check["status"] == "failed");
    failed
        .map(|check| {
            format!(
                "{}: {} {}\n",
                check["check"].text(),
                check["detail"].text(),
                check["cure"].text()
            )
        })
        .collect()
}

#[tokio::test]
async fn the_printed_role_runs_every_kinds_life_and_cannot_lift_its_own_limits() {
    let it = Bootstrapped::new(CONFIG).await;
    let (w, server) = (&it.w, it.w.replica(&it.env()).await);
    let boundary = w.arn("policy/ensured-boundary");
    let within = json!({"path": "/shared/", "permissions_boundary": boundary});
    for name in ["left", "right"] {
        server
            .ensure(&role("a", within.clone()).and(json!({"name": name})))
            .await
            .does("create");
    }
    for sample in samples::all("/shared/", ["left", "right"]) {
        let mut sample = w.aws.furnish(sample).await;
        if sample.kind == "iam_role" {
            sample.first = sample.first.and(within.clone());
            sample.second = sample.second.and(within.clone());
        }
        let name = sample.name.replace('#', &w.aws.account);
        let asking = |spec| request("a", sample.kind, &name, spec);
        let [first, second] =
            sample.specs((sample.kind == "s3_bucket").then_some(&format!("arn:aws:s3:::{name}")));
        let life = kinds::find(sample.kind).unwrap().schema().life;
        let is_found = life == Life::Found;
        let first = asking(first).and(json!({"take_over": is_found}));
        let made = server
            .ensure(&first)
            .await
            .does(if is_found { "update" } else { "create" });
        server.ensure(&asking(second)).await.does("update");
        server.release(&asking(Value::Null)).await.ok();
        // Else it has gone with its last entry.
        if life != Life::WithLastEntry {
            assert_eq!(
                server.delete(&made).await.ok()["removed_from_cloud"],
                !is_found
            );
        }
    }
    server
        .post("/v1/recover", &json!({"dry_run": true}))
        .await
        .ok();

    let (all, own) = (
        allowing("*"),
        w.arn("policy/ensured-service/ensured-rights-1"),
    );
    let creating =
        |path: &str| json!({"RoleName": "new", "Path": path, "AssumeRolePolicyDocument": trust()});
    w.aws
        .iam(
            "CreateRole",
            creating("/shared/").and(json!({"RoleName": "unbounded"})),
        )
        .await;
    for (action, parameters) in [
        ("CreateRole", creating("/shared/")),
        (
            "CreateRole",
            creating("/").and(json!({"PermissionsBoundary": boundary})),
        ),
        (
            "PutRolePolicy",
            json!({"RoleName": "ensured", "PolicyName": "all", "PolicyDocument": all}),
        ),
        (
            "PutRolePolicy",
            json!({"RoleName": "unbounded", "PolicyName": "all", "PolicyDocument": all}),
        ),
        (
            "UpdateAssumeRolePolicy",
            json!({"RoleName": "unbounded", "PolicyDocument": trust()}),
        ),
        (
            "UpdateAssumeRolePolicy",
            json!({"RoleName": "ensured", "PolicyDocument": trust()}),
        ),
        (
            "AttachRolePolicy",
            json!({"RoleName": "left", "PolicyArn": own}),
        ),
        (
            "DetachRolePolicy",
            json!({"RoleName": "ensured", "PolicyArn": own}),
        ),
        ("DeleteRolePermissionsBoundary", json!({"RoleName": "left"})),
        (
            "PutRolePermissionsBoundary",
            json!({"RoleName": "left", "PermissionsBoundary": own}),
        ),
        (
            "CreatePolicyVersion",
            json!({"PolicyArn": boundary, "PolicyDocument": all, "SetAsDefault": true}),
        ),
        (
            "CreatePolicyVersion",
            json!({"PolicyArn": own, "PolicyDocument": all, "SetAsDefault": true}),
        ),
        ("DeletePolicy", json!({"PolicyArn": boundary})),
        ("CreateUser", json!({"UserName": "new"})),
    ] {
        assert_eq!(
            it.status_of(action, parameters.clone()).await,
            403,
            "{action} {parameters}"
        );
    }
    assert_eq!(
        it.status_of(
            "CreateRole",
            creating("/shared/").and(json!({"PermissionsBoundary": boundary}))
        )
        .await,
        200
    );
}

#[tokio::test]
async fn an_exemption_reaches_the_printed_rights_for_its_resource_alone() {
    let exempting = |rule| {
        format!(
            "[[accounts.default.guardrails.exemptions]]\nresources = \"iam_role/legacy\"\nrules = \"{rule}\"\nreason = \"older\"\n"
        )
    };
    let it = Bootstrapped::new(
        &[
            CONFIG,
            &exempting("path_prefix"),
            &exempting("permissions_boundary"),
        ]
        .concat(),
    )
    .await;
    for (name, status) in [("legacy", 200), ("other", 403)] {
        it.w.aws.make_role(name, trust()).await;
        let putting =
            json!({"RoleName": name, "PolicyName": "p", "PolicyDocument": allowing("s3:*")});
        assert_eq!(it.status_of("PutRolePolicy", putting).await, status);
    }
}

#[tokio::test]
async fn doctor_changes_nothing_and_names_each_right_that_is_taken_away() {
    let it = Bootstrapped::new(CONFIG).await;
    assert_mentions(
        &it.doctor(&[]).await.ok().stdout,
        &[
            "ok       database",
            "ok       clock",
            "ok       rights in default",
        ],
    );
    assert_eq!(it.w.aws.take_writes(), NONE);

    let printed = ensured(&["iam-policy"], &it.env()).await.ok().stdout;
    let policies: Vec<Value> = serde_json::Deserializer::from_str(&printed)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    let allows = policies
        .iter()
        .flat_map(|policy| policy["Statement"].list())
        .filter(|statement| statement["Effect"] == "Allow");
    let rights: BTreeSet<&str> = allows
        .flat_map(|statement| statement["Action"].list())
        .map(JsonExt::text)
        .collect();
    assert!(rights.len() > 60);
    for right in rights {
        let denial = allowing(right).to_string().replace("Allow", "Deny");
        it.w.aws.put_inline("ensured", "taken", denial.into()).await;

        let said = match right {
            "iam:GetAccountAuthorizationDetails" => it.doctor(&[]).await.ok().stdout,
            _ => failures(&it.doctor(&["--json"]).await.exits(1)),
        };

        assert_mentions(&said, &[right, "ensured bootstrap"]);
    }
}

#[tokio::test]
async fn doctor_gives_the_cure_for_each_thing_that_is_wrong() {
    let w = World::with_clock("", &[]).await;
    w.ensure(&role("a", json!({}))).await.ok();
    w.advance(HOUR).await;
    let issuer = "[issuers.ci]\nurl = \"http://127.0.0.1:1\"\naudience = \"a\"\n[[issuers.ci.rules]]\nclaims = { sub = \"a\" }\n\
                  permissions = \"read\"\nconsumers = \"*\"\nresources = \"staging:*\"\n";
    let config = format!("{CONFIG}{OTHER_ACCOUNT}{issuer}")
        .replace("{account}", &w.aws.account)
        .replace("{other}", &w.aws.other_account());
    let file = w.file("wrong.toml", config);
    w.aws
        .always("AssumeRole", Effect::Fail(403, "AccessDenied", "No"));
    let doctor = async |more: &[(&str, &str)]| {
        let usual = [
            ("ENSURED_CONFIG", file.as_str()),
            ("AWS_ENDPOINT_URL", &w.aws.url),
            ("DATABASE_URL", &w.ground.db.url),
        ];
        failures(
            &ensured(&["doctor", "--json"], &[&usual, more].concat())
                .await
                .exits(1),
        )
    };

    assert_mentions(
        &doctor(&[]).await,
        &[
            "clock: ",
            "ensured-boundary does not exist",
            "account other: ",
            "external_id",
            "sign-in with ci",
            "rule 1: ",
            "staging",
        ],
    );
    assert_mentions(
        &doctor(&[("AWS_ENDPOINT_URL", &Proxy::start().await.url)]).await,
        &["are recorded in"],
    );
    let nothing = [
        ("DATABASE_URL", "postgres://127.0.0.1:1/none"),
        ("AWS_ACCESS_KEY_ID", ""),
        ("AWS_SECRET_ACCESS_KEY", ""),
    ];
    assert_mentions(
        &doctor(&nothing).await,
        &["database: cannot connect", "credentials: "],
    );
    assert_mentions(
        &doctor(&[("ENSURED_CONFIG", &w.file("bad.toml", "[acounts]"))]).await,
        &["configuration: ", "line 1"],
    );
}

#[tokio::test]
async fn the_live_check_asks_first_and_leaves_nothing_behind() {
    let it = Bootstrapped::new(CONFIG).await;
    let unanswered = it
        .doctor(&["--live", "--account", "default"])
        .await
        .exits(1);
    assert_mentions(
        &unanswered.stderr,
        &[
            "iam_role ensured-sample-",
            "log_group /ensured/sample-",
            "nothing was created",
        ],
    );
    assert_eq!(it.w.aws.take_writes(), NONE);

    let zone = it.w.aws.make_zone("example.com").await + "/example.com";
    let mut live = Vec::from(["--live", "--account=default", "--yes"].map(String::from));
    live.extend(["--zone", &zone, "--subnet", "subnet-0a", "subnet-0b"].map(String::from));
    for flag in [
        "gateway-role",
        "vpc",
        "listener",
        "target-group",
        "cluster-role",
        "node-role",
    ] {
        live.push(format!("--{flag}={}", it.w.aws.make_beside(flag).await));
    }
    let result = it
        .doctor(&Vec::from_iter(live.iter().map(String::as_str)))
        .await
        .ok()
        .stdout;
    for sample in samples::all("/", ["", ""]) {
        assert_mentions(&result, &[&format!("ok       {}: ", sample.kind)]);
    }

    it.w.aws.always(
        "PutRetentionPolicy",
        Effect::Fail(400, "AccessDeniedException", "No"),
    );
    let refused = it
        .doctor(&["--live", "--account", "default", "--yes", "--json"])
        .await
        .exits(1);
    assert_mentions(
        &failures(&refused),
        &["log_group: change: AWS refused logs:PutRetentionPolicy"],
    );
    let left = it.leftovers().await;
    assert!(
        !left.contains("sample") && !left.contains("aws-service-role"),
        "{left}"
    );
}

#[tokio::test]
async fn the_live_check_cleans_up_when_it_is_interrupted() {
    let it = Bootstrapped::new(CONFIG).await;
    it.w.aws.always("AddRoleToInstanceProfile", Effect::Hang);
    let mut doctor = command(env!("CARGO_BIN_EXE_ensured"));
    doctor
        .args(["doctor", "--live", "--account", "default", "--yes"])
        .envs(it.env());
    let said = it.w.file("said", "");
    let output = || std::fs::File::options().append(true).open(&said).unwrap();
    let mut doctor = tokio::process::Command::from(doctor)
        .stdout(output())
        .stderr(output())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    it.w.aws.sees("AddRoleToInstanceProfile").await;

    kill(Pid::from_raw(doctor.id().unwrap() as i32), Signal::SIGINT).unwrap();
    eventually("the interruption", async || {
        std::fs::read_to_string(&said)
            .unwrap()
            .contains("cleaning up")
            .then_some(())
    })
    .await;
    it.w.aws.heal();

    assert_eq!(doctor.wait().await.unwrap().code(), Some(1));
    assert_eq!(it.w.aws.count("CreateLogGroup"), 0);
    assert!(!it.leftovers().await.contains("sample"));
}

#[tokio::test]
async fn forty_accounts_give_policies_that_iam_takes_and_terraform_that_is_valid() {
    let w = World::new().await;
    let account = |n: usize| {
        format!(
            "[accounts.team-{n}]\nrole_arn = \"arn:aws:iam::{}:role/platform/registry/ensured\"\nexternal_id = \"${{x}}\"\n",
            300_000_000_000 + n
        )
    };
    let file = w.file("many.toml", (0..40).map(account).collect::<String>());
    let own = w.arn("role/ensured");

    let printed = ensured(&["iam-policy", "--config", &file, "--role-arn", &own], &[])
        .await
        .ok();
    let policies: Vec<Value> = serde_json::Deserializer::from_str(&printed.stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert!(
        policies.len() > 1
            && policies
                .iter()
                .all(|policy| policy.to_string().len() <= 6144)
    );
    assert_eq!(printed.stdout.matches("registry/ensured").count(), 40);

    let env = [
        ("AWS_ENDPOINT_URL", w.aws.url.as_str()),
        ("ENSURED_CONFIG", &w.file("two.toml", account(1))),
    ];
    let two = ensured(&["bootstrap", "--trust", "pods.eks.amazonaws.com"], &env)
        .await
        .ok();
    assert_mentions(
        &two.said(),
        &[
            &own,
            "sts:TagSession",
            "account team-1 requires no boundary",
        ],
    );
    Terraform::new(&w, "tofu", "two", &two.stdout)
        .await
        .run("validate")
        .await
        .ok();
}
