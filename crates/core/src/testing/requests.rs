//! Requests, written shortly.

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use crate::kinds;
use crate::model::account::Account;
use crate::model::allow::Allow;
use crate::model::identity::{DEFAULT, Dependent, Identity};
use crate::model::kind::Kind;
use crate::model::schema::Schema;
use crate::model::spec::OnRelease;
use crate::records::access::{Caller, Grant, Permission};
use crate::records::repairs::Repairs;
use crate::records::request::{Job, Request, read_declaration};

pub static ROLE: &Schema = &kinds::iam_role::SCHEMA;

pub static ACCOUNT: LazyLock<Arc<Account>> = LazyLock::new(|| {
    let own = "arn:aws:sts::123456789012:assumed-role/ensured/x";
    Arc::new(Account::default().reached_as(own).unwrap())
});

pub fn trust() -> Value {
    json!({"Statement": {"Effect": "Allow", "Principal": {"Service": "a.com"}, "Action": "sts:AssumeRole"}})
}

pub fn role_arn(name: &str) -> String {
    format!("arn:aws:iam::123456789012:role/{name}")
}

/// A statement that trusts the role `name`.
pub fn trusting(name: &str) -> Value {
    json!({"Effect": "Allow", "Principal": {"AWS": role_arn(name)}, "Action": "sts:AssumeRole"})
}

/// A policy that `word` tells from others.
pub fn policy(word: &str) -> Value {
    json!({"Statement": {"Effect": "Allow", "Action": format!("s3:{word}"), "Resource": "*"}})
}

/// The word of a policy or a text, and `-` for what is absent.
pub fn word_of(value: &Value) -> &str {
    let action = || value["Statement"]["Action"].as_str()?.strip_prefix("s3:");
    value.as_str().or_else(action).unwrap_or("-")
}

/// `d` is the role's description, and any other name one of its inline policies.
pub fn address_of(name: &str) -> String {
    match name {
        "d" => "description".to_owned(),
        name => format!("inline_policies.{name}"),
    }
}

pub fn value_for(name: &str, word: &str) -> Value {
    match (name, word) {
        (_, "-") => Value::Null,
        ("d", word) => word.into(),
        (_, word) => policy(word),
    }
}

pub fn token(name: &str, permission: Permission) -> Arc<Caller> {
    let grant = Grant {
        permission,
        consumers: vec!["*".into()],
        resources: vec!["*".into()],
        blueprints: Vec::new(),
    };
    Arc::new(Caller {
        name: name.to_owned(),
        grant,
        token_id: None,
    })
}

/// A `contribute` token for one consumer.
pub fn team_token(consumer: &str) -> Arc<Caller> {
    let mut caller = Caller::clone(&token(consumer, Permission::Contribute));
    caller.grant.consumers = vec![consumer.into()];
    caller.into()
}

pub fn identity_of(kind: &dyn Kind) -> Identity {
    let mut names = [
        "shared",
        "id.example.com",
        "Z1/example.com/A",
        "default",
        "vpc-1/shared",
        "arn:aws:elasticloadbalancing:us-east-1:123456789012:listener/app/a/1/2",
    ]
    .into_iter();
    let name = names.find(|name| kind.read_name(name).is_ok()).unwrap();
    Identity::new(kind, DEFAULT, Some("us-east-1"), name).unwrap()
}

/// With a `write` token that has the consumer's name.
pub fn job(consumer: &str, kind: &str, version: i32, spec: Value, remove: &[String]) -> Job {
    let kind = kinds::find(kind).unwrap();
    let request = Request {
        identity: identity_of(kind),
        dependent: Dependent::new(consumer, None).unwrap(),
        holder: None,
        run: None,
        declaration: read_declaration(kind.schema(), &spec, remove, Some(version.into())).unwrap(),
        take_over: false,
        refresh: false,
        repairs: None,
        source: Default::default(),
    };
    Job {
        caller: token(consumer, Permission::Write),
        request,
        kind,
        account: ACCOUNT.clone(),
    }
}

/// `fields` is like `d=x p=y q=-`: a description, an inline policy, and one that is declared absent.
pub fn role(consumer: &str, version: i32, fields: &str) -> Job {
    let mut spec = json!({"assume_role_policy": trust()});
    let mut remove = Vec::new();
    for (name, word) in fields
        .split_whitespace()
        .map(|field| field.split_once('=').unwrap())
    {
        match (name, word) {
            (_, "-") => remove.push(address_of(name)),
            ("d", _) => spec["description"] = word.into(),
            _ => spec["inline_policies"][name] = policy(word),
        }
    }
    job(consumer, "iam_role", version, spec, &remove)
}

/// `entries` is like `a b=x`: the entry `a` trusts the role `a`, and the entry `b` the role `x`.
pub fn entries(consumer: &str, entries: &str) -> Job {
    let entries = entries
        .split(' ')
        .map(|entry| entry.split_once('=').unwrap_or((entry, entry)));
    let statements: Value = entries.map(|(key, role)| (key, trusting(role))).collect();
    job(
        consumer,
        "iam_role",
        1,
        json!({"trust_statements": statements}),
        &[],
    )
}

/// Only uses the role.
pub fn user(consumer: &str) -> Job {
    job(consumer, "iam_role", 1, Value::Null, &[])
}

impl Job {
    pub fn by(self, permission: Permission) -> Self {
        Self {
            caller: token(&self.caller.name, permission),
            ..self
        }
    }

    /// With its consumer's own `contribute` token.
    pub fn by_team(self) -> Self {
        Self {
            caller: team_token(&self.caller.name),
            ..self
        }
    }

    pub fn owned_by(mut self, owners: &str) -> Self {
        self.request.declaration.as_mut().unwrap().owners =
            owners.split(' ').map(Into::into).collect();
        self
    }

    pub fn allowing(mut self, rules: Value) -> Self {
        self.request.declaration.as_mut().unwrap().allow =
            Allow::read_all(self.kind.schema(), &rules).unwrap();
        self
    }

    pub fn taking_over(mut self) -> Self {
        self.request.take_over = true;
        self.by(Permission::TakeOver)
    }

    pub fn on_release(mut self, rule: OnRelease) -> Self {
        self.request.declaration.as_mut().unwrap().on_release = Some(rule);
        self
    }

    pub fn without_trust(mut self) -> Self {
        let spec = &mut self.request.declaration.as_mut().unwrap().spec;
        spec.retain(|key, _| &**key != "assume_role_policy");
        self
    }

    pub fn refreshing(mut self) -> Self {
        self.request.refresh = true;
        self
    }

    /// As the apply of a plan that showed `repairs`.
    pub fn planned(mut self, repairs: &str) -> Self {
        self.request.repairs = Some(Repairs::read(repairs).unwrap());
        self
    }

    pub fn held_by(mut self, holder: &str) -> Self {
        self.request.holder = Some(holder.to_owned());
        self
    }

    pub fn in_run(mut self, run: &str) -> Self {
        self.request.run = Some(run.to_owned());
        self
    }

    pub fn with_blueprint(mut self, name: &str) -> Self {
        self.request.declaration.as_mut().unwrap().blueprint = Some(name.to_owned());
        let mut caller = Caller::clone(&token(&self.caller.name, Permission::Use));
        caller.grant.blueprints = vec!["granted".into()];
        Self {
            caller: Arc::new(caller),
            ..self
        }
    }
}

/// With its consumer's own `contribute` token.
pub fn team(consumer: &str, kind: &str, spec: Value) -> Job {
    job(consumer, kind, 1, spec, &[]).by_team()
}

/// A statement of the bucket's policy for the role `name`.
pub fn on_bucket(effect: &str, name: &str, action: &str, keys: &str) -> Value {
    json!({"Effect": effect, "Principal": {"AWS": role_arn(name)}, "Action": action, "Resource": format!("arn:aws:s3:::shared{keys}")})
}

/// `groups` is like `a=small b=large`: node groups, each with its instance type.
pub fn cluster(consumer: &str, groups: &str) -> Job {
    let groups = groups.split_whitespace().map(|group| {
        let (key, sort) = group.split_once('=').unwrap();
        let group = json!({"node_role_arn": role_arn("nodes"), "subnet_ids": "subnet-a", "instance_types": sort, "min_size": 1, "max_size": 3});
        (key, group)
    });
    let spec = json!({"role_arn": role_arn("eks"), "subnet_ids": ["subnet-a", "subnet-b"], "node_groups": groups.collect::<Value>()});
    job(consumer, "eks_cluster", 1, spec, &[])
}
