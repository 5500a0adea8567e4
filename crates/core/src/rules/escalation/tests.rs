use std::sync::Arc;

use crate::model::account::Account;
use crate::rules::consent::Question;
use crate::testing::*;

const STRANGER: &str = "999999999999";
const BOUNDARY: &str = "arn:aws:iam::123456789012:policy/boundary";

fn team(kind: &str, spec: Value) -> Job {
    job("ads", kind, 1, spec, &[]).by(Permission::Contribute)
}

fn document(statements: Value) -> Value {
    json!({"Version": "2012-10-17", "Statement": statements})
}

fn allow(actions: &str) -> Value {
    json!({"Effect": "Allow", "Action": Vec::from_iter(actions.split(' ')), "Resource": "*"})
}

fn role_with(statements: Value) -> Job {
    let inline = json!({"p": document(statements)});
    team(
        "iam_role",
        json!({"assume_role_policy": trust(), "inline_policies": inline}),
    )
}

fn role_trusting(principal: Value, condition: Value) -> Job {
    let mut statement =
        json!({"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"});
    if !condition.is_null() {
        statement["Condition"] = condition;
    }
    team("iam_role", json!({"trust_statements": {"ads": statement}}))
}

fn queue_granting(principal: Value, condition: Value) -> Job {
    let mut statement = json!({"Effect": "Allow", "Principal": principal, "Action": "sqs:SendMessage", "Resource": "*"});
    if !condition.is_null() {
        statement["Condition"] = condition;
    }
    team(
        "sqs_queue",
        json!({"policy_statements": {"ads": statement}}),
    )
}

fn equals(key: &str, value: &str) -> Value {
    json!({"StringEquals": {key: value}})
}

fn within(mut job: Job, change: impl FnOnce(&mut Account)) -> Job {
    change(Arc::make_mut(&mut job.account));
    job
}

fn require_boundary(account: &mut Account) {
    account.guardrails.permissions_boundary = Some(BOUNDARY.into());
}

/// Gives the refusal, which an admin does not get, and which only an admin's approval ends.
#[track_caller]
fn needs_admin(world: &World, job: &Job) -> String {
    let (mut asked, strongest) = (world.clone(), job.clone().by(Permission::TakeOver));
    assert!(
        asked
            .asks(&strongest)
            .iter()
            .all(|it| it.starts_with("Admin"))
    );
    let consumer = job.request.dependent.consumer.as_str();
    assert!(
        asked
            .answer(&token("other", Permission::TakeOver), consumer, true)
            .is_err()
    );
    let why = asked.ensure(&strongest).refused(Code::NeedsApproval);
    asked.ensure_approved(job);
    world
        .clone()
        .ensure(&job.clone().by(Permission::Admin))
        .ok();
    why
}

fn empty_for(job: &Job) -> World {
    World::of(job.kind.schema().kind)
}

#[test]
fn each_way_to_become_an_administrator_is_refused_with_no_configuration() {
    let ways = [
        "*",
        "iam:*",
        "IAM:putROLEpolicy",
        "iam:P*",
        "iam:*Policy",
        "iam:?ttach*",
        "iam:AttachRolePolicy",
        "iam:AttachUserPolicy",
        "iam:PutGroupPolicy",
        "iam:CreatePolicyVersion",
        "iam:SetDefaultPolicyVersion",
        "iam:CreateAccessKey",
        "iam:CreateLoginProfile",
        "iam:UpdateLoginProfile",
        "iam:AddUserToGroup",
        "iam:UpdateAssumeRolePolicy",
        "iam:DeleteRolePermissionsBoundary",
        "iam:UpdateSAMLProvider",
        "iam:AddClientIDToOpenIDConnectProvider",
        "iam:TagRole",
        "ec2:RunInstances iam:PassRole",
        "sts:AssumeRole",
        "sts:*",
        "sts:AssumeRoot",
        "organizations:DetachPolicy",
        "account:StartPrimaryEmailUpdate",
        "sso:CreateAccountAssignment",
        "identitystore:CreateGroupMembership",
        "rolesanywhere:CreateTrustAnchor",
        "lambda:UpdateFunctionCode",
        "lambda:*",
        "ssm:SendCommand",
        "ssm:Start*",
        "ec2:ModifyInstanceAttribute",
        "ec2-instance-connect:*",
        "ecs:ExecuteCommand",
        "eks:CreateAccessEntry",
        "cloudformation:UpdateStack",
        "codebuild:StartBuild",
        "glue:UpdateDevEndpoint",
        "sagemaker:CreatePresignedNotebookInstanceUrl",
    ];
    for actions in ways {
        let statements = json!([allow("s3:GetObject"), allow(actions)]);
        for job in [
            role_with(statements.clone()),
            team(
                "iam_policy",
                json!({"policy": document(statements.clone())}),
            ),
            team(
                "iam_policy",
                json!({"policy_statements": {"ads": statements}}),
            ),
        ] {
            let why = needs_admin(&empty_for(&job), &job);
            assert!(why.contains(actions.rsplit(' ').next().unwrap()), "{why}");
        }
    }
}

#[test]
fn nothing_that_seems_to_hold_a_power_in_makes_it_harmless() {
    let deny = json!({"Effect": "Deny", "Action": "iam:*", "Resource": "*"});
    for statements in [
        json!({"Effect": "Allow", "NotAction": "iam:*", "Resource": "*"}),
        json!({"Effect": "Allow", "Action": "iam:PutRolePolicy", "Resource": role_arn("shared")}),
        json!({"Effect": "Allow", "Action": "*", "NotResource": role_arn("admin")}),
        json!({"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": equals("aws:RequestedRegion", "us-east-1")}),
        json!([allow("iam:*"), deny]),
    ] {
        needs_admin(&World::of("iam_role"), &role_with(statements));
    }
    let own_boundary = json!({"assume_role_policy": trust(), "permissions_boundary": BOUNDARY,
        "inline_policies": {"p": document(allow("*"))}});
    needs_admin(&World::of("iam_role"), &team("iam_role", own_boundary));
}

#[test]
fn ordinary_service_policies_need_nobody() {
    for actions in [
        "s3:*",
        "s3:GetObject s3:PutObject s3:ListBucket",
        "dynamodb:*",
        "dynamodb:Query dynamodb:BatchWriteItem",
        "sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes",
        "sns:Publish",
        "kinesis:PutRecords kinesis:Get*",
        "firehose:PutRecordBatch",
        "events:PutEvents",
        "logs:CreateLogStream logs:PutLogEvents",
        "cloudwatch:PutMetricData",
        "xray:Put* xray:GetSampling*",
        "kms:Decrypt kms:GenerateDataKey*",
        "secretsmanager:GetSecretValue",
        "ssm:GetParameter* ssm:DescribeParameters",
        "ssmmessages:* ec2messages:*",
        "ecr:GetAuthorizationToken ecr:BatchGetImage ecr:GetDownloadUrlForLayer",
        "lambda:InvokeFunction",
        "states:StartExecution states:SendTask*",
        "execute-api:Invoke",
        "ses:SendEmail ses:SendRawEmail",
        "rds-db:connect",
        "es:ESHttp*",
        "kafka-cluster:*",
        "elasticfilesystem:Client*",
        "bedrock:InvokeModel*",
        "athena:StartQueryExecution glue:GetTable glue:GetPartitions",
        "ec2:CreateNetworkInterface ec2:DeleteNetworkInterface ec2:Describe*",
        "route53:ChangeResourceRecordSets route53:List*",
        "cloudfront:CreateInvalidation",
        "appconfig:GetLatestConfiguration appconfig:StartConfigurationSession",
        "sts:GetCallerIdentity sts:TagSession",
        "iam:Get* iam:List* organizations:Describe*",
    ] {
        for job in [
            role_with(allow(actions)),
            team("iam_policy", json!({"policy": document(allow(actions))})),
        ] {
            let made = empty_for(&job).ensure(&job).does(Action::Create);
            assert_eq!(made.codes(), NONE, "{actions}");
        }
    }
}

#[test]
fn a_role_for_everything_that_trusts_a_stranger_is_refused_for_both() {
    let statement =
        json!({"Effect": "Allow", "Principal": {"AWS": STRANGER}, "Action": "sts:AssumeRole"});
    let spec = json!({"assume_role_policy": document(statement), "inline_policies": {"p": document(allow("*"))}});
    let why = needs_admin(&World::of("iam_role"), &team("iam_role", spec));
    insta::assert_snapshot!(why, @"For iam_role shared, ads needs the consent of an admin to let in an outsider by trusting 999999999999 in `assume_role_policy`, whom neither `allowed_principals` nor `allowed_issuers` names; to grant * in `inline_policies.p` with no required boundary, which can change identities or reach another role. Nothing was written. To consent: ensured approve 00000000-0000-0000-0000-000000000000");
}

fn outsiders() -> Vec<Job> {
    let (anyone, s3) = (json!({"AWS": "*"}), json!({"Service": "s3.amazonaws.com"}));
    let queue = format!("arn:aws:sqs:us-east-1:{STRANGER}:events");
    let notification = json!({"ads": {"queue_arn": queue, "events": ["s3:ObjectCreated:*"]}});
    let sns = json!({"Service": "sns.amazonaws.com"});
    let issuer = "arn:aws:iam::123456789012:oidc-provider/id.example.com";
    vec![
        role_trusting(json!({"AWS": STRANGER}), Value::Null),
        role_trusting(
            json!({"AWS": [role_arn("own"), format!("arn:aws:iam::{STRANGER}:role/a.amazonaws.com")]}),
            Value::Null,
        ),
        role_trusting(anyone.clone(), equals("aws:PrincipalAccount", STRANGER)),
        queue_granting(json!({"AWS": STRANGER}), Value::Null),
        queue_granting(s3.clone(), equals("aws:SourceAccount", STRANGER)),
        queue_granting(s3, equals("aws:SourceArn", &queue)),
        team("s3_bucket", json!({"notifications": notification})),
        // No account's id names these.
        role_trusting(anyone.clone(), equals("aws:PrincipalOrgID", "o-a1b2c3d4e5")),
        role_trusting(json!({"Federated": issuer}), Value::Null),
        role_trusting(
            json!({"Federated": "arn:aws:iam::123456789012:saml-provider/a"}),
            Value::Null,
        ),
        role_trusting(
            json!({"Federated": "cognito-identity.amazonaws.com"}),
            Value::Null,
        ),
        queue_granting(anyone, equals("aws:SourceVpce", "vpce-1")),
        queue_granting(sns.clone(), Value::Null),
        queue_granting(
            sns.clone(),
            json!({"ArnLike": {"aws:SourceArn": "arn:aws:sns:*:*:events"}}),
        ),
        queue_granting(
            sns,
            json!({"ArnLike": {"aws:SourceArn": format!("arn:aws:sns:*:{STRANGER}:*")}}),
        ),
        team(
            "iam_oidc_provider",
            json!({"client_ids": "sts.amazonaws.com"}),
        ),
    ]
}

#[test]
fn only_an_admin_lets_an_outsider_in() {
    for job in outsiders() {
        assert!(needs_admin(&empty_for(&job), &job).contains("let in an outsider"));
    }
}

#[test]
fn an_account_of_the_registrys_or_one_that_is_listed_is_no_outsider() {
    let list = |account: &mut Account| {
        let listed = [STRANGER, "123456789012", "*.amazonaws.com"];
        account.guardrails.allowed_principals = Some(listed.map(str::to_owned).into());
    };
    for job in outsiders().into_iter().take(7) {
        let fellow = within(job.clone(), |it| it.fellow_ids = vec![STRANGER.into()]);
        for job in [fellow, within(job, list)] {
            empty_for(&job).ensure(&job).does(Action::Create);
        }
    }
    let issuer = within(outsiders().remove(8), |it| {
        it.guardrails.allowed_issuers = Some(vec!["id.example.com".into()]);
    });
    World::of("iam_role").ensure(&issuer).ok();
}

fn with_a_power() -> World {
    World::after([role_with(allow("iam:PassRole sts:AssumeRole")).by(Permission::Admin)])
}

#[test]
fn what_an_admin_has_applied_can_be_repeated_narrowed_added_to_and_repaired() {
    let mut world = with_a_power();
    let same = role_with(allow("iam:PassRole sts:AssumeRole"));
    world.ensure(&same).does(Action::None);
    world.edit_by_hand("p=-");
    world.wait(HOUR).ensure(&same).does(Action::Update);
    world.cloud = None;
    world.wait(HOUR).ensure(&same).does(Action::Create);

    world
        .ensure(&role_with(allow("iam:PassRole s3:GetObject")))
        .does(Action::Update);
    world
        .ensure(&role("other", 1, "q=x").by(Permission::Contribute))
        .ok();
    needs_admin(&world, &same);
}

#[test]
fn an_outsider_whom_an_admin_has_let_in_stays_with_no_further_word() {
    let two = role_trusting(json!({"AWS": [STRANGER, "888888888888"]}), Value::Null);
    let mut world = World::after([two.clone().by(Permission::Admin)]);
    world.ensure(&entries("b", "b")).ok();
    let mut replaced = world.clone();
    replaced.release("ads").ok();
    replaced.ensure(&two).does(Action::Update);
    world
        .ensure(&role_trusting(json!({"AWS": STRANGER}), Value::Null))
        .does(Action::Update);
    needs_admin(&world, &two);
}

#[test]
fn a_role_that_has_a_power_is_opened_to_a_service_but_to_no_identity() {
    let mut world = with_a_power();
    needs_admin(&world, &entries("b", "b").by(Permission::Contribute));
    let service =
        json!({"Effect": "Allow", "Principal": {"Service": "b.com"}, "Action": "sts:AssumeRole"});
    let spec = json!({"trust_statements": {"b": service}});
    world
        .ensure(&job("b", "iam_role", 1, spec, &[]).by(Permission::Contribute))
        .ok();
}

#[test]
fn the_limit_on_a_power_is_not_lifted() {
    let deny = json!({"Effect": "Deny", "Action": "iam:*", "Resource": "*"});
    let world = World::after([role_with(json!([allow("*"), deny])).by(Permission::Admin)]);
    needs_admin(&world, &role_with(allow("*")));

    let spec = |boundary: Value| json!({"assume_role_policy": trust(), "permissions_boundary": boundary, "inline_policies": {"p": document(allow("*"))}});
    let world = World::after([team("iam_role", spec(BOUNDARY.into())).by(Permission::Admin)]);
    needs_admin(&world, &team("iam_role", spec(Value::Null)));
}

#[test]
fn neither_a_hand_edit_nor_a_strangers_role_is_consent() {
    let all = role_with(allow("*"));
    let mut world = World::after([role("ads", 1, "")]);
    world.set_by_hand("inline_policies.p", document(allow("*")));
    needs_admin(world.wait(HOUR), &all);

    let mut world = World::of("iam_role");
    world.make_by_hand();
    world.set_by_hand("inline_policies.p", document(allow("*")));
    world.ensure(&all).does(Action::Adopt);
    world.cloud = None;
    needs_admin(world.wait(HOUR), &all);
}

#[test]
fn a_role_that_has_a_power_is_not_taken_over() {
    let mut world = World::of("iam_role");
    world.make_by_hand();
    world.set_by_hand("inline_policies.foreign", document(allow("iam:PassRole")));
    needs_admin(&world, &role("ads", 1, "").taking_over());
}

#[test]
fn a_power_that_is_outranked_does_not_come_into_force_with_anothers_apply() {
    let mut world = World::after([role("platform", 2, "p=x"), role_with(allow("*"))]);
    world.ensure(&role("platform", 2, "")).ok();
    world.release("platform").ok();
    world.ensure(&role_with(allow("*"))).ok();
    assert_eq!(world.role(), "p=x");
}

#[test]
fn a_deny_beside_a_power_does_not_leave_with_its_declarer() {
    let deny = json!({"inline_policies": {"no": document(json!({"Effect": "Deny", "Action": "iam:*", "Resource": "*"}))}});
    let mut world = with_a_power();
    let limiting =
        job("b", "iam_role", 1, deny, &[]).on_release(crate::model::spec::OnRelease::Remove);
    world.ensure(&limiting).ok();
    world.release("b").ok();
    world.wait(2 * GRACE).reconcile().ok();
    assert!(!world.holds("inline_policies.no").is_null());
}

#[test]
fn a_service_that_is_held_to_an_own_source_is_no_outsider() {
    for source in ["arn:aws:sns:*:123456789012:*", "arn:aws:s3:::uploads"] {
        let job = queue_granting(
            json!({"Service": "sns.amazonaws.com"}),
            json!({"ArnLike": {"aws:SourceArn": source}}),
        );
        empty_for(&job).ensure(&job).does(Action::Create);
    }
}

#[test]
fn a_role_that_has_a_power_or_another_owner_does_not_go_into_a_profile_unasked() {
    for (role, of) in [("Power", "Admin"), ("Anothers", "Write")] {
        let job = team("iam_instance_profile", json!({"role": role}));
        assert_eq!(empty_for(&job).asks(&job), [format!("{of} HandOut role")]);
    }
}

#[test]
fn the_required_boundary_holds_a_power_in_and_a_policy_is_judged_by_its_users() {
    let spec = json!({"assume_role_policy": trust(), "permissions_boundary": BOUNDARY,
        "inline_policies": {"p": document(allow("*"))}, "managed_policy_arns": ["arn:aws:iam::aws:policy/A"]});
    let bounded = within(team("iam_role", spec), require_boundary);
    let made = World::of("iam_role").ensure(&bounded).ok();
    assert!(made.needs.is_empty());

    let policy = team("iam_policy", json!({"policy": document(allow("*"))}));
    let (mut world, policy) = (World::of("iam_policy"), within(policy, require_boundary));
    world.clone().ensure(&policy).ok();
    world.is_used_in_aws = true;
    needs_admin(&world, &policy);
}

#[test]
fn only_a_policy_that_is_newly_attached_must_be_read() {
    let attaching = |names: &str| {
        let arns = Vec::from_iter(
            names
                .chars()
                .map(|it| format!("arn:aws:iam::aws:policy/{it}")),
        );
        team(
            "iam_role",
            json!({"assume_role_policy": trust(), "managed_policy_arns": arns}),
        )
    };
    let mut world = World::after([attaching("A")]);
    let open = world.plan(&attaching("AB")).ok().needs.open;
    let asked = Question::HavePower(vec!["arn:aws:iam::aws:policy/B".into()]);
    assert_eq!(Vec::from_iter(open.into_iter().map(|it| it.0)), [asked]);
}

#[test]
fn a_blueprint_has_been_reviewed() {
    let reviewed = role_with(allow("iam:PassRole")).with_blueprint("granted");
    World::of("iam_role").ensure(&reviewed).ok();
}
