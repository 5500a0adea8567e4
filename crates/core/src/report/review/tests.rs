use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use super::*;
use crate::base::glob::glob_matches;
use crate::kinds;
use crate::policy::texts;

fn review(kind: &str, before: &Value, after: &Value) -> Review {
    let kind = kinds::find(kind).unwrap();
    let [before, after] =
        [before, after].map(|spec| Values::from_spec(kind.schema(), spec.as_object().unwrap()));
    Review::of(
        kind,
        &before,
        &Change::between(kind.schema(), &before, &after),
    )
}

/// Statements apart by `;`, each like `deny a:b,a:c on x,y by AWS=z if k=v`. A list after `!` is negated.
fn policy(short: &str) -> Value {
    let statement = |short: &str| {
        let mut words = short.split_whitespace().peekable();
        let effect = words.next_if_eq(&"deny").map_or("Allow", |_| "Deny");
        let mut statement = json!({"Effect": effect});
        let mut word = "do";
        while let Some(list) = words.next() {
            let (not, list) = list
                .strip_prefix('!')
                .map_or(("", list), |list| ("Not", list));
            let (key, list) = list.split_once('=').unwrap_or(("", list));
            let list = Value::from_iter(list.split(','));
            match (word, key) {
                ("do", _) => statement[format!("{not}Action")] = list,
                ("on", _) => statement[format!("{not}Resource")] = list,
                ("by", "") => statement["Principal"] = "*".into(),
                ("by", _) => statement[format!("{not}Principal")] = json!({key: list}),
                _ => statement["Condition"] = json!({format!("String{not}Equals"): {key: list}}),
            }
            word = words.next().unwrap_or_default();
        }
        statement
    };
    match short {
        "" => Value::Null,
        _ => {
            json!({"Version": "2012-10-17", "Statement": Value::from_iter(short.split(';').map(statement))})
        }
    }
}

/// The sentences without the statements that they show, and with the admission cut short.
fn said(review: &Review) -> String {
    let sentences = review.words.iter().filter(|line| !line.starts_with(' '));
    let text = Vec::from_iter(sentences.map(String::as_str)).join(" ");
    text.replace(
        "Cannot tell exactly who gains or loses what, because of",
        "Unclear:",
    )
    .replace(" Read these statements:", "")
}

#[test]
fn each_change_to_a_roles_policy_has_its_words() {
    #[rustfmt::skip]
    let table = [
        ("", "db:Get on t", "The role gains db:Get on t.", false),
        ("db:Get on t", "", "The role loses db:Get on t.", true),
        ("db:Get on t", "db:* on t", "The role gains db:* on t.", false),
        ("db:* on t", "db:Get on t", "The role loses db:* on t, except db:Get.", true),
        ("db:Get on t", "db:Get,db:Put on t", "The role gains db:Put on t.", false),
        ("db:Get,db:Put on t", "db:Get on t", "The role loses db:Put on t.", true),
        ("db:Get on t", "db:Put on t", "The role gains db:Put on t. The role loses db:Get on t.", true),
        ("db:Get on t", "db:Get on t,u", "The role gains db:Get on u.", false),
        ("db:Get on t", "db:Get on *", "The role gains db:Get on any resource.", false),
        ("db:Get on *", "db:Get on t", "The role loses db:Get on any resource, except db:Get on t.", true),
        ("db:Get on t/a", "db:Get on t/*", "The role gains db:Get on t/*.", false),
        ("db:Get on t", "db:Get on T", "The role gains db:Get on T. The role loses db:Get on t.", true),
        ("", "db:Get,db:Put on t,u", "The role gains db:Get, db:Put on t, u.", false),
        ("db:Get on t", "* on *", "The role gains * on any resource.", false),
        ("db:Get* on t", "db:Get*,db:GetItem on t", HARMLESS, false),
        ("db:Get,db:Put on t", "db:Get on t; db:Put on t", HARMLESS, false),
        ("db:Get on t; db:Get on u", "DB:get on t,u", HARMLESS, false),
        ("db:* on *; db:Get on t", "db:* on *", HARMLESS, false),
        ("db:* on t", "db:* on t; deny db:Drop on t", "The role is denied db:Drop on t.", true),
        ("db:* on t; deny db:Drop on t", "db:* on t", "The role is no longer denied db:Drop on t.", false),
        ("deny db:* on t", "deny db:Drop on t", "The role is no longer denied db:* on t, except db:Drop.", false),
        ("db:Get on t", "deny db:Get on t", "The role loses db:Get on t. The role is denied db:Get on t.", true),
        ("deny db:* on *", "deny db:* on *; db:Get on t", "The role gains db:Get on t, which a Deny still blocks.", false),
        ("db:Get on t", "db:Get on t if k=a", "The role may lose db:Get on t. Unclear: Condition.", true),
        ("db:Get on t if k=a", "db:Get on t", "The role may gain db:Get on t. Unclear: Condition.", false),
        ("db:Get on t if k=a", "db:Get on t if k=a,b", "The role may gain db:Get on t. Unclear: Condition.", false),
        ("db:Get on t if !k=a,b", "db:Get on t if !k=a", "The role may gain db:Get on t. The role may lose db:Get on t. Unclear: Condition.", true),
        ("db:Get on t if k=a", "db:Get on t if k=a; s3:Get on t", "The role gains s3:Get on t.", false),
        ("deny db:Get on t", "deny db:Get on t if k=a", "The role may no longer be denied db:Get on t. Unclear: Condition.", false),
        ("", "!iam:* on *", "Unclear: NotAction.", false),
        ("!iam:*,kms:* on *", "!iam:* on *", "Unclear: NotAction.", true),
        ("db:Get on t", "db:Get on !u", "The role may lose db:Get on t. Unclear: NotResource.", true),
        ("deny !db:Get on *", "", "Unclear: NotAction.", false),
        ("!iam:* on *", "!iam:* on *; db:Get on t", HARMLESS, false),
    ];
    for (before, after, words, takes_away) in table {
        let [old, new] =
            [before, after].map(|short| json!({"inline_policies": {"p": policy(short)}}));
        let review = review("iam_role", &old, &new);
        assert_eq!(
            (said(&review).as_str(), review.takes_away),
            (words, takes_away),
            "{before} -> {after}"
        );
    }
}

#[test]
fn each_change_to_whom_a_policy_lets_in_has_its_words() {
    #[rustfmt::skip]
    let table = [
        ("", "q:Send on * by Service=s3", "s3 gains q:Send."),
        ("q:Send on q by AWS=a", "q:Send on q by AWS=a,b", "b gains q:Send on q."),
        ("q:Send on q by AWS=a,b", "q:Send on q by AWS=b", "a loses q:Send on q."),
        ("q:Send on q by AWS=a", "q:Send on q by *", "Everyone gains q:Send on q."),
        ("q:Send on q by AWS=*", "q:Send on q by AWS=a", "Everyone loses q:Send on q, except q:Send for a."),
        ("q:Send on q by AWS=a", "q:Send on q by Service=a", "a gains q:Send on q. a loses q:Send on q."),
        ("", "q:* on q by AWS=arn:aws:iam::111122223333:root", "The account 111122223333 gains q:* on q."),
        ("q:* on q by AWS=111122223333", "q:*,q:Send on q by AWS=arn:aws:iam::111122223333:root", HARMLESS),
        ("", "q:Send on q by * if org=o", "Everyone may gain q:Send on q. Unclear: Condition."),
        ("", "deny q:* on q by !AWS=a", "Unclear: NotPrincipal."),
    ];
    for (before, after, words) in table {
        let [old, new] =
            [before, after].map(|short| json!({"policy_statements": {"p": policy(short)}}));
        assert_eq!(
            said(&review("sqs_queue", &old, &new)),
            words,
            "{before} -> {after}"
        );
    }
}

#[test]
fn policies_count_together_but_trust_grants_the_role_nothing() {
    let (get, assume) = (policy("db:Get on t"), policy("sts:AssumeRole by AWS=a"));
    let moved = review(
        "iam_role",
        &json!({"inline_policies": {"p": get}}),
        &json!({"inline_policies": {"q": get}}),
    );
    assert_eq!(said(&moved), HARMLESS);
    let trusted = json!({"assume_role_policy": assume});
    let both = json!({"assume_role_policy": assume, "inline_policies": {"p": policy("sts:AssumeRole on r")}});
    assert_eq!(
        said(&review("iam_role", &trusted, &both)),
        "The role gains sts:AssumeRole on r."
    );
    assert_eq!(
        said(&review(
            "iam_role",
            &trusted,
            &json!({"trust_statements": {"a": assume}})
        )),
        HARMLESS
    );
    assert_eq!(
        said(&review("iam_policy", &json!({}), &json!({"policy": get}))),
        "Whoever has this policy gains db:Get on t."
    );
}

#[test]
fn a_new_version_can_turn_text_into_a_variable_and_a_huge_statement_is_only_shown() {
    let new = policy("s3:Get on b/${aws:username}");
    let mut old = new.clone();
    old["Version"] = "2008-10-17".into();
    for (before, after) in [(&old, &new), (&new, &old)] {
        let said = said(&review(
            "iam_policy",
            &json!({"policy": before}),
            &json!({"policy": after}),
        ));
        assert!(
            said.contains("may gain") && said.contains("may lose") && said.ends_with("Version."),
            "{said}"
        );
    }
    let many = Vec::from_iter((0..40).map(|number| format!("a:{number}"))).join(",");
    let huge = json!({"policy": policy(&format!("{many} on {many}"))});
    assert_eq!(
        said(&review("iam_policy", &json!({}), &huge)),
        "Unclear: their size."
    );
}

#[test]
fn what_is_no_policy_is_told_as_far_as_it_is_known() {
    #[rustfmt::skip]
    let table = [
        ("iam_role", json!({}), json!({"managed_policy_arns": ["p"]}), "The role gains what p allows", false),
        ("iam_role", json!({"managed_policy_arns": ["p"]}), json!({}), "The role loses what p allows", true),
        ("iam_role", json!({"permissions_boundary": "b"}), json!({}), "The role may gain whatever the boundary b", false),
        ("iam_role", json!({}), json!({"permissions_boundary": "b"}), "The role loses whatever the boundary b", true),
        ("iam_role", json!({}), json!({"description": "d"}), HARMLESS, false),
        ("iam_instance_profile", json!({"role": "a"}), json!({"role": "b"}), "Instances with this profile gain", true),
        ("iam_oidc_provider", json!({"client_ids": ["a"]}), json!({}), "Tokens for the audience a are no longer", true),
        ("published", json!({"outputs": {"a": 1, "b": 1}}), json!({"outputs": {"a": 2}}), "Its users lose the output b.", true),
        ("route53_record", json!({"records": ["a", "b"]}), json!({"records": ["a"]}), "The entry records.b goes.", true),
    ];
    for (kind, before, after, start, takes_away) in table {
        let review = review(kind, &before, &after);
        assert!(
            said(&review).starts_with(start) && review.takes_away == takes_away,
            "{review:?}"
        );
    }
    assert_eq!(
        said(&review(
            "iam_role",
            &json!({}),
            &json!({"tags": {"a": "b"}})
        )),
        ""
    );
    assert!(
        review(
            "log_group",
            &json!({"retention_in_days": 30}),
            &json!({"retention_in_days": 1})
        )
        .takes_away
    );
}

#[test]
fn the_text_has_the_words_the_others_and_each_field() {
    let mut wider = policy("db:* on t; s3:Get on b if k=a");
    wider["Statement"][0]["Resource"] = "t\nNobody gains".into();
    let before = json!({"inline_policies": {"p": policy("db:Get on t")}});
    let review = review(
        "iam_role",
        &before,
        &json!({"inline_policies": {"p": wider}, "description": "d"}),
    );
    insta::assert_snapshot!(review.text(Some("1 other consumer (b)")), @r#"
    The role gains db:* on t\nNobody gains.
    The role may gain s3:Get on b.
    The role loses db:Get on t.
    Cannot tell exactly who gains or loses what, because of Condition. Read these statements:
        comes:  {"Effect":"Allow","Action":["s3:Get"],"Resource":["b"],"Condition":{"StringEquals":{"k":["a"]}}}
    This also reaches 1 other consumer (b).
      description
        before: absent
        after:  "d"
      inline_policies.p
        before: {"Effect":"Allow","Action":["db:Get"],"Resource":["t"]}
        after:  {"Effect":"Allow","Action":["db:*"],"Resource":"t\nNobody gains"}
                {"Effect":"Allow","Action":["s3:Get"],"Resource":["b"],"Condition":{"StringEquals":{"k":["a"]}}}
    "#);
}

/// IAM's own rule on one request, which shares no code with the review.
fn allows(document: &Value, [principal, action, resource, context]: [&str; 4]) -> bool {
    let applies = |statement: &&Value| {
        let holds =
            |list: &Value, text: &str| texts(list).any(|glob| glob_matches(&glob, text, false));
        let passes =
            |yes: &Value, no: &Value, text| (yes.is_null() || holds(yes, text)) && !holds(no, text);
        let named = statement["Principal"]
            .get("AWS")
            .unwrap_or(&statement["Principal"]);
        let condition = &statement["Condition"];
        passes(named, &statement["NotPrincipal"]["AWS"], principal)
            && passes(&statement["Action"], &statement["NotAction"], action)
            && passes(&statement["Resource"], &statement["NotResource"], resource)
            && passes(
                &condition["StringEquals"]["k"],
                &condition["StringNotEquals"]["k"],
                context,
            )
    };
    let effects = Vec::from_iter(
        crate::policy::statements(document)
            .iter()
            .filter(applies)
            .map(|it| &it["Effect"]),
    );
    !effects.is_empty() && effects.iter().all(|effect| *effect == "Allow")
}

#[test]
fn no_widening_and_no_loss_passes_for_harmless() {
    let list = |all: &'static [&'static str]| {
        (select(&["", "", "", "!"][..]), subsequence(all, 1..=2))
            .prop_map(|(not, list)| (not, list.join(",")))
    };
    let statement = (
        select(&["", "", "deny"][..]),
        list(&["*", "a:*", "a:g*", "a:get", "a:g?t", "a:put", "b:get"]),
        list(&["*", "t", "t/*", "t/a", "u"]),
        list(&["*", "x", "y"]),
        proptest::option::weighted(0.25, list(&["1", "2"])),
    );
    let statement = statement.prop_map(|(effect, action, resource, by, test)| {
        let test = test
            .map(|(not, list)| format!("if {not}k={list}"))
            .unwrap_or_default();
        format!(
            "{effect} {}{} on {}{} by {}AWS={} {test}",
            action.0, action.1, resource.0, resource.1, by.0, by.1
        )
    });
    // Most changes leave most statements alone.
    let sides = proptest::collection::vec((statement, 0..4), 1..5);
    let config = Config {
        cases: 3000,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let (widenings, harmless) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let outcome = runner.run(&sides, |all| {
        let [before, after] = [0, 1].map(|other| {
            let own = all
                .iter()
                .filter(|(_, side)| *side != other)
                .map(|(statement, _)| statement.as_str());
            policy(&Vec::from_iter(own).join(";"))
        });
        let review = review(
            "sqs_queue",
            &json!({"policy": before}),
            &json!({"policy": after}),
        );
        let said = said(&review);
        let (mut gains, mut loses) = (false, false);
        for principal in ["x", "y", "z"] {
            for action in ["a:get", "a:git", "a:go", "a:put", "a:zap", "b:get", "c:zap"] {
                for resource in ["t", "t/a", "t/b", "u", "v"] {
                    for context in ["1", "2", "3"] {
                        let [was, is] = [&before, &after]
                            .map(|it| allows(it, [principal, action, resource, context]));
                        (gains, loses) = (gains || (is && !was), loses || (was && !is));
                    }
                }
            }
        }
        widenings.set(widenings.get() + usize::from(gains));
        harmless.set(harmless.get() + usize::from(said == HARMLESS));
        let warns = ["gain", "no longer", "Unclear"]
            .iter()
            .any(|word| said.contains(word));
        prop_assert!(!gains || (warns && !said.contains(HARMLESS)), "{said}");
        prop_assert!(!loses || review.takes_away, "{said}");
        Ok(())
    });
    outcome.unwrap();
    assert!(
        widenings.get() > 500 && harmless.get() > 500,
        "{widenings:?} {harmless:?}"
    );
}
