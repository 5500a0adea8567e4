//! A setting that an apply stops declaring goes back.

use super::*;

fn queue(consumer: &str, spec: Value) -> Value {
    request(consumer, "sqs_queue", "shared", spec)
}

async fn delay(w: &World) -> Value {
    let asked = w
        .aws
        .queue("shared")
        .and(json!({"AttributeNames": ["All"]}));
    let answer = w.aws.by_hand("sqs", "GetQueueAttributes", asked).await;
    serde_json::from_str::<Value>(&answer).unwrap()["Attributes"]["DelaySeconds"].take()
}

#[tokio::test]
async fn a_dropped_setting_goes_back_to_the_default() {
    let w = World::new().await;
    w.ensure(&queue("a", json!({"delay_seconds": 600})))
        .await
        .ok();
    let dropped = queue("a", json!({}));

    let plan = w.plan(&dropped).await.ok();
    let answer = w.ensure(&dropped).await.ok();

    assert_eq!(delay(&w).await, "0");
    for answer in [plan, answer] {
        assert_eq!(answer["action"], "update");
        let back = json!([{"field": "delay_seconds", "from": 600, "to": 0}]);
        assert_eq!(answer["changes"], back);
    }
    w.replan(&dropped).await.does("none");
}

#[tokio::test]
async fn a_setting_goes_back_to_what_it_was_once_its_last_declarer_drops_it() {
    let w = World::new().await;
    let made = json!({"QueueName": "shared", "Attributes": {"DelaySeconds": "30"}});
    w.aws.by_hand("sqs", "CreateQueue", made).await;
    let apply = async |consumer, spec| {
        let request = queue(consumer, spec).and(json!({"take_over": true}));
        w.ensure(&request).await.ok();
    };
    apply("a", json!({"delay_seconds": 600})).await;
    apply("b", json!({"delay_seconds": 600})).await;

    apply("a", json!({})).await;
    assert_eq!(delay(&w).await, "600");
    apply("b", json!({})).await;

    assert_eq!(delay(&w).await, "30");
}

#[tokio::test]
async fn a_dropped_base_stays_with_a_warning() {
    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();

    let dropped = request("a", "iam_role", "shared", json!({"description": "x"}));
    let answer = w.ensure(&dropped).await.ok();

    assert_eq!(w.aws.role("shared").await["trust"], trust());
    assert_eq!(warned(&answer), ["setting_stays"]);
}
