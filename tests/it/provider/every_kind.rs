//! Each kind's resource, and values that one configuration publishes for another.

use ensured_core::kinds;
use ensured_core::kinds::samples;
use ensured_core::model::schema::Life;
use ensured_core::model::types::Type;

use super::*;

/// A spec's value as the attribute takes it.
fn attribute(of_type: Type, value: &Value) -> Value {
    match (of_type, value) {
        (Type::Json, Value::Object(_) | Value::Array(_)) => value.to_string().into(),
        (Type::Map(item), Value::Object(parts)) => parts
            .iter()
            .map(|(key, part)| (key, attribute(*item, part)))
            .collect(),
        _ => value.clone(),
    }
}

async fn each_kind_is_created_changed_and_released(program: &'static str) {
    let w = World::new().await;
    for name in ["left", "right"] {
        w.aws.make_role(name, trust()).await;
    }
    let mut all = Vec::new();
    for sample in samples::all("/", ["left", "right"]) {
        all.push(w.aws.furnish(sample).await);
    }
    assert_eq!(all.len() + 1, kinds::ALL.len());
    let tf = Terraform::with_provider(&w, program, "a", "").await;
    for is_first in [true, false] {
        let blocks = all.iter().map(|sample| {
            let (schema, name) = (
                kinds::find(sample.kind).unwrap().schema(),
                sample.name.replace('#', &w.aws.account),
            );
            let spec = &sample
                .specs((sample.kind == "s3_bucket").then_some(&format!("arn:aws:s3:::{name}")))
                [usize::from(!is_first)];
            let attributes: Value = spec
                .as_object()
                .unwrap()
                .iter()
                .map(|(field, value)| {
                    (
                        field,
                        attribute(schema.field(field).unwrap().of_type(), value),
                    )
                })
                .collect();
            (
                format!("ensured_{}", sample.kind),
                json!({"it": attributes.and(json!({"name": name, "take_over": schema.life == Life::Found}))}),
            )
        });
        std::fs::write(
            tf.dir.join("all.tf.json"),
            json!({"resource": blocks.collect::<Value>()}).to_string(),
        )
        .unwrap();
        let done = if is_first {
            format!("{} added", all.len())
        } else {
            format!("{} changed", all.len())
        };
        assert_mentions(&tf.apply().await.ok().said(), &[&done]);
        tf.plan().await.ok();
    }

    let state: Value = std::fs::read_to_string(tf.state_file())
        .unwrap()
        .parse()
        .unwrap();
    for resource in w.items("/v1/resources").await.list() {
        let (schema, outputs) = (
            kinds::find(resource["kind"].text()).unwrap().schema(),
            resource["outputs"].as_object().unwrap(),
        );
        let stored = state["resources"]
            .list()
            .iter()
            .find(|it| it["type"] == format!("ensured_{}", schema.kind))
            .unwrap();
        assert!(
            schema.declarable().all(|field| !field.about().is_empty()),
            "{}",
            schema.kind
        );
        assert_eq!(schema.outputs.len(), outputs.len(), "{}", schema.kind);
        for (name, _) in schema
            .outputs
            .iter()
            .filter(|(name, _)| !["name", "region"].contains(name))
        {
            assert_eq!(
                stored["instances"][0]["attributes"][name], outputs[*name],
                "{} {name}",
                schema.kind
            );
        }
    }
    tf.destroy().await.ok();
    assert_eq!(w.dependents().await, NONE);
}

async fn the_postgresql_provider_is_configured_from_a_lookup(program: &'static str) {
    let (w, postgres) = (World::new().await, Cluster::new(false));
    let server = format!(
        "resource \"ensured_published\" \"it\" {{\nname = \"prod/postgres\"\noutputs = {{ host = \"127.0.0.1\", port = {}, share = 0.1, zones = [\"a\", null] }}\n}}",
        postgres.port
    );
    let server = Terraform::with_provider(&w, program, "server", &server).await;
    let app = crate::manual::snippet("docs/provider.md", "hcl", "ensured_lookup")
        + "terraform {\nrequired_providers {\npostgresql = { source = \"cyrilgdn/postgresql\" }\n}\n}\n\
           resource \"postgresql_database\" \"app\" { name = \"app\" }\noutput \"used\" { value = ensured_use.postgres.outputs }";
    let app = Terraform::with_provider(&w, program, "app", &app)
        .await
        .with("PGUSER", "test")
        .with("PGSSLMODE", "disable");

    tokio::join!(async { app.apply().await.ok() }, async {
        w.server.has_waiters(1).await;
        server.apply().await.ok()
    });
    assert_eq!(
        postgres
            .database()
            .await
            .count("pg_database where datname = 'app'")
            .await,
        1
    );
    assert_eq!(
        app.output("used").await,
        json!({"host": "127.0.0.1", "port": postgres.port, "share": 0.1, "zones": ["a", null]})
    );
    for tf in [&app, &server] {
        tf.plan().await.ok();
    }
    app.destroy().await.ok();
    server.destroy().await.ok();
}

in_both!(
    each_kind_is_created_changed_and_released,
    the_postgresql_provider_is_configured_from_a_lookup
);
