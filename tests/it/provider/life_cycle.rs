//! One set of cases, through the modules and through the provider.

use super::*;

#[derive(Clone, Copy)]
pub enum Way {
    Module,
    Provider,
}

impl Way {
    /// The consumer `a` has the entry `orders` on the role `shared`, under each of `keys` as its `via`.
    pub fn keyed(self, label: &str, keys: &[&str], more: &str) -> String {
        let block = role_block(
            label,
            &format!("consumer = \"a\"\nfor_each = toset({keys:?})\nvia = each.key\n{more}"),
        );
        match self {
            Self::Provider => block,
            Self::Module => block
                .replace("resource \"ensured_iam_role\"", "module")
                .replacen('\n', "\nsource = \"../../modules/iam-role\"\nREGISTRY\n", 1),
        }
    }

    /// The role `shared` with an entry for `consumer`, and its ARN as the output `arn`.
    fn role(self, consumer: &str, more: &str) -> String {
        let (head, address) = match self {
            Self::Module => (
                "module \"it\" {\nsource = \"../../modules/iam-role\"\nREGISTRY",
                "module.it",
            ),
            Self::Provider => (
                "resource \"ensured_iam_role\" \"it\" {",
                "ensured_iam_role.it",
            ),
        };
        format!(
            "{head}\nconsumer = \"{consumer}\"\nname = \"shared\"\nrefresh = true\ntrust_statements = {{ {consumer} = {} }}\n{more}\n}}\n\
             locals {{ arn = {address}.arn }}\noutput \"arn\" {{ value = local.arn }}\n",
            lets_in(consumer)
        )
    }
}

async fn lives(program: &'static str, way: Way, other_way: Way) {
    let w = World::new().await;
    let tf =
        Terraform::with_provider(&w, program, "a", &way.role("a", "description = \"one\"")).await;
    let other = Terraform::with_provider(&w, program, "b", &other_way.role("b", "")).await;

    // A plan knows the ARN, and has no effect.
    assert_mentions(&tf.plan().await.exits(2).said(), &[&w.arn("role/shared")]);
    assert_eq!(
        (w.aws.take_writes(), w.dependents().await),
        (vec![], vec![])
    );

    let (first, second) = tokio::join!(tf.apply(), other.apply());
    first.ok();
    second.ok();
    assert_eq!(
        (w.aws.count("CreateRole"), sids(&w).await),
        (1, "A B".into())
    );
    assert_eq!(tf.output("arn").await, other.output("arn").await);
    assert!(!tf.plan().await.ok().said().contains("Warning"));

    tf.write(&way.role("a", "description = \"two\""));
    assert_mentions(&tf.plan().await.exits(2).said(), &["shared_change"]);
    tf.apply().await.ok();
    other.write(&other_way.role("b", "description = \"three\""));
    assert_mentions(
        &other.plan().await.exits(1).said(),
        &["spec_conflict", "`description`", "(a)"],
    );

    // Drift shows as work, and the apply repairs it.
    w.aws
        .iam(
            "UpdateRole",
            json!({"RoleName": "shared", "Description": "by hand"}),
        )
        .await;
    assert_mentions(
        &tf.plan().await.exits(2).said(),
        &["update iam_role shared: description"],
    );
    tf.apply().await.ok();
    assert_eq!(w.aws.role("shared").await["description"], "two");

    // The ARN stays known when the spec is not.
    let user = "resource \"terraform_data\" \"new\" {}\nresource \"terraform_data\" \"user\" { for_each = toset([local.arn]) }";
    tf.write(&(way.role("a", "tags = { id = terraform_data.new.id }") + user));
    tf.apply().await.ok();
    tf.plan().await.ok();

    other.write(&other_way.role("b", ""));
    tf.destroy().await.ok();
    assert_eq!(
        (sids(&w).await, w.dependents().await),
        ("B".into(), vec!["b".to_owned()])
    );
    other.plan().await.ok();
}

async fn a_role_lives_through_a_module_beside_the_provider(program: &'static str) {
    lives(program, Way::Module, Way::Provider).await;
}

async fn a_role_lives_through_the_provider_beside_a_module(program: &'static str) {
    lives(program, Way::Provider, Way::Module).await;
}

async fn a_destroy_gets_past_a_registry_that_has_moved_or_is_gone(program: &'static str) {
    for way in [Way::Module, Way::Provider] {
        let w = World::new().await;
        let mut old = w.replica(&[]).await;
        let mut both = Vec::new();
        for name in ["a", "b"] {
            let retries = if let Way::Module = way {
                "retries = 0"
            } else {
                ""
            };
            let main = way.role(name, retries) + "provider \"ensured\" { retries = 0 }";
            let tf = Terraform::with_provider(&w, program, name, &main)
                .await
                .with("TF_VAR_ensured_url", &old.url)
                .with("ENSURED_URL", &old.url);
            tf.apply().await.ok();
            both.push(tf);
        }
        old.stop(nix::sys::signal::Signal::SIGKILL).await;

        both[0]
            .clone()
            .with("TF_VAR_ensured_url", &w.url)
            .with("ENSURED_URL", &w.url)
            .destroy()
            .await
            .ok();
        let said = both[1]
            .clone()
            .with("ENSURED_SKIP_RELEASE", "1")
            .run("destroy -auto-approve -refresh=false")
            .await
            .ok()
            .said();
        assert_mentions(&said, &["stays on record"]);
        assert_eq!(w.dependents().await, ["b"]);
    }
}

async fn a_consumer_is_renamed_with_a_token_for_the_new_name_only(program: &'static str) {
    for way in [Way::Module, Way::Provider] {
        let w = World::new().await;
        another_consumer(&w).await;
        let tf = Terraform::with_provider(&w, program, "a", &way.role("old", "")).await;
        tf.apply().await.ok();
        tf.write(
            &way.role("old", "")
                .replace("consumer = \"old\"", "consumer = \"new\""),
        );
        let tf = tf.with_token(&w.grant("write", "new", "*").await.token);

        for _ in 0..2 {
            assert_mentions(
                &tf.apply().await.exits(1).said(),
                &["forbidden", "`ensured release`"],
            );
        }
        w.cli(&["release", "iam_role", "shared", "--consumer", "old"])
            .await
            .ok();
        tf.apply().await.ok();
        assert_eq!(
            (
                w.dependents().await.join(" "),
                holders(&w, "new").await.len(),
                sids(&w).await
            ),
            ("new other".into(), 1, "Old Other".into())
        );
    }
}

async fn a_conflict_fails_the_plan_though_the_spec_holds_a_new_resources_arn(
    program: &'static str,
) {
    for (way, policy, arn) in [
        (
            Way::Module,
            "module \"policy\" {\nsource = \"../../modules/iam-policy\"\nREGISTRY",
            "module.policy.arn",
        ),
        (
            Way::Provider,
            "resource \"ensured_iam_policy\" \"it\" {",
            "ensured_iam_policy.it.arn",
        ),
    ] {
        let w = World::new().await;
        w.ensure(&role("other", json!({"description": "theirs"})))
            .await
            .ok();
        let policy = format!(
            "{policy}\nconsumer = \"a\"\nname = \"new\"\npolicy = {:?}\n}}\n",
            allowing("s3:GetObject").to_string()
        );
        let main = |description: &str| {
            way.role(
                "a",
                &format!("description = \"{description}\"\nmanaged_policy_arns = [{arn}]"),
            ) + &policy
        };
        let tf = Terraform::with_provider(&w, program, "a", &main("ours")).await;
        assert_mentions(&tf.plan().await.exits(1).said(), &["spec_conflict"]);
        tf.write(&main("theirs"));
        tf.apply().await.ok();
        tf.plan().await.ok();
    }
}

in_both!(
    a_role_lives_through_a_module_beside_the_provider,
    a_role_lives_through_the_provider_beside_a_module,
    a_destroy_gets_past_a_registry_that_has_moved_or_is_gone,
    a_consumer_is_renamed_with_a_token_for_the_new_name_only,
    a_conflict_fails_the_plan_though_the_spec_holds_a_new_resources_arn
);
