//! Owners, standing consent and approvals through the modules and the provider.

use super::*;

const SERVICES: [&str; 3] = ["orders", "billing", "search"];

/// Each order has a role of its own, so that three applies take every place in all six.
const SIX_ORDERS: &str = r#"
variable "service" { type = string }
variable "turn" { type = number }

locals {
  orders = [
    ["orders", "billing", "search"], ["orders", "search", "billing"], ["billing", "orders", "search"],
    ["billing", "search", "orders"], ["search", "orders", "billing"], ["search", "billing", "orders"],
  ]
}

module "role" {
  source = "../../modules/iam-role"
  for_each = toset([for order in local.orders : join("-", order) if index(order, var.service) <= var.turn])
  REGISTRY
  consumer = var.service
  name = each.key
  description = "Shared"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Principal = { Service = "ecs-tasks.amazonaws.com" }, Action = "sts:AssumeRole" }] })
  inline_policies = { (var.service) = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "dynamodb:GetItem", Resource = "arn:aws:dynamodb:*:*:table/${var.service}" }] }) }
}
"#;

/// Applies `asking`, which waits until `owner` has approved from the command line.
async fn apply_with_approval(asking: &Terraform, owner: &Api) {
    assert_mentions(
        &asking.plan().await.exits(2).said(),
        &["needs the consent of an owner"],
    );
    let approving = async {
        let listed = eventually("the request", async || {
            let listed = owner.cli(&["approvals"]).await.ok().stdout;
            listed.split_whitespace().next().map(str::to_owned)
        });
        owner.cli(&["approve", &listed.await]).await.ok();
    };
    tokio::join!(asking.apply(), approving).0.ok();
    assert!(!asking.plan().await.ok().said().contains("Warning"));
}

#[tokio::test]
async fn three_services_share_a_role_in_all_six_orders_and_one_then_waits_for_a_bucket() {
    let Teams { w, payments, .. } = Teams::new().await;
    let mut all = Vec::new();
    for service in SERVICES {
        let tf = Terraform::new(&w, "terraform", service, SIX_ORDERS).await;
        all.push(
            tf.with("TF_VAR_service", service)
                .with_token(&w.team(service).await.token),
        );
    }
    for turn in ["0", "1", "2"] {
        for tf in &mut all {
            *tf = tf.clone().with("TF_VAR_turn", turn);
            tf.apply().await.ok();
        }
    }
    let roles = w.aws.role_names().await;
    assert_eq!((roles.len(), w.ground.db.count("approvals").await), (6, 0));
    for name in roles {
        assert_eq!(
            w.aws.inline_names(&name).await,
            ["billing", "orders", "search"]
        );
        let shown = w.cli(&["show", "iam_role", &name]).await.ok().stdout;
        assert_mentions(
            &shown,
            &[&format!("owned by: {}\n", name.split('-').next().unwrap())],
        );
    }

    let (name, statement) = (w.aws.bucket_name(), on_keys(&w, "s3:GetObject", "*"));
    all[0].write(&format!(
        "{SIX_ORDERS}module \"bucket\" {{\nsource = \"../../modules/s3-bucket\"\nREGISTRY\nconsumer = var.service\nwait = 120\n\
         bucket = \"{name}\"\npolicy_statements = {{ orders = jsonencode({statement}) }}\n}}\n"
    ));
    all[0].run("init").await.ok();
    apply_with_approval(&all[0], &payments).await;
    assert_eq!(
        w.aws.bucket_policy().await["Statement"][0]["Sid"],
        "OrdersViaEnsured"
    );
}

async fn the_provider_declares_owners_and_allow_and_waits_for_approval(program: &'static str) {
    let w = World::new().await;
    let block = |more: &str| {
        format!(
            "resource \"ensured_s3_bucket\" \"it\" {{\nname = \"{}\"\n{more}\n}}\n",
            w.aws.bucket_name()
        )
    };
    let allowing = |prefix: &str| {
        block(&format!(
            "owners = [\"payments\", \"audit\"]\nallow = [{{ consumers = \"*\", fields = [\"policy_statements\"], {prefix} = \"{{consumer}}/\" }}]"
        ))
    };
    let granting = |keys| {
        block(&format!(
            "wait = 120\npolicy_statements = {{ ads = jsonencode({}) }}",
            on_keys(&w, "s3:GetObject", keys)
        ))
    };
    let as_team = async |name: &str, main: String| {
        Terraform::with_provider(&w, program, name, &main)
            .await
            .with_token(&w.team(name).await.token)
    };
    let (payments, ads) = (
        as_team("payments", allowing("prefx")).await,
        as_team("ads", granting("ads/*")).await,
    );
    assert_mentions(
        &payments.plan().await.exits(1).said(),
        &["did you mean `prefix`"],
    );
    payments.write(&allowing("prefix"));
    payments.apply().await.ok();
    payments.plan().await.ok();
    ads.apply().await.ok();

    ads.write(&granting("*"));
    apply_with_approval(&ads, &w.team("audit").await).await;
}

in_both!(the_provider_declares_owners_and_allow_and_waits_for_approval);
