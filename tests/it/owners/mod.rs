//! Teams that do not trust each other, each with a `contribute` token for its own consumer.

mod access;
mod asking;
mod escalation;
mod incident;
mod moved_in;
mod terraform;

use crate::harness::*;

/// payments has made a bucket, and ads has yet to come.
struct Teams {
    w: World,
    payments: Api,
    ads: Api,
    made: Value,
}

impl Teams {
    async fn new() -> Self {
        let w = World::new().await;
        let (payments, ads) = (w.team("payments").await, w.team("ads").await);
        let own =
            bucket(&w, "payments", json!({})).and(json!({"source": {"contact": "#payments"}}));
        let made = payments.ensure(&own).await.does("create");
        w.aws.take_writes();
        Self {
            w,
            payments,
            ads,
            made,
        }
    }

    /// ads asks to read all of it.
    fn reading(&self) -> Value {
        let spec = json!({"policy_statements": {"ads": on_keys(&self.w, "s3:GetObject", "*")}});
        bucket(&self.w, "ads", spec).and(json!({"source": {"contact": "#ads"}}))
    }

    /// Has ads ask, and gives the request's id.
    async fn ask(&self, request: &Value) -> String {
        let reply = self.ads.ensure(request).await;
        let id = reply.body["approval_id"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        assert_mentions(
            &reply.refused(403, "needs_approval"),
            &[&format!("ensured approve {id}")],
        );
        id
    }

    async fn approved(&self, request: &Value) -> Reply {
        self.payments
            .cli(&["approve", &self.ask(request).await])
            .await
            .ok();
        self.ads.ensure(request).await
    }

    async fn page(&self, reader: &Api) -> String {
        reader
            .get(&format!(
                "/resources/{}",
                self.made["resource"]["id"].text()
            ))
            .await
            .text
    }
}

fn bucket(w: &World, consumer: &str, spec: Value) -> Value {
    request(consumer, "s3_bucket", &w.aws.bucket_name(), spec)
}

fn on_keys(w: &World, action: &str, keys: &str) -> Value {
    let resource = format!("arn:aws:s3:::{}/{keys}", w.aws.bucket_name());
    json!({"Effect": "Allow", "Principal": {"AWS": w.arn("root")}, "Action": action, "Resource": resource})
}
