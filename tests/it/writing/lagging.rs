//! Reads that show the past, and writes that land late.

use super::*;

#[tokio::test]
async fn a_quick_rollback_is_written_while_reads_lag() {
    let w = World::with("", &[IMPATIENT]).await;
    let [narrow, wide] = ["s3:GetObject", "s3:*"].map(|action| with_policy("a", action));
    w.ensure(&narrow).await.ok();
    w.replan(&narrow).await.does("none");
    w.aws.freeze_reads(&["GetRolePolicy"]);
    w.ensure(&wide).await.does("update");

    w.ensure(&refreshing(narrow)).await.ok();

    let in_aws = w.aws.role("shared").await;
    assert_eq!(in_aws["inline"]["a"], allowing("s3:GetObject"));
}

#[tokio::test]
async fn a_quick_rollback_of_an_entry_is_written_while_reads_lag() {
    let w = World::new().await;
    let mut documents = Vec::new();
    for kind in Document::KINDS {
        documents.push(shared_by(&w, kind, &["a", "b"]).await);
    }
    w.aws
        .keep_history(&Vec::from_iter(documents.iter().map(|it| it.read)));
    for document in documents {
        w.ensure(&document.entry("a", "wide")).await.does("update");
        w.aws.always(document.read, Effect::Lag(Lag::Writes(1)));

        w.ensure(&refreshing(document.entry("a", "a"))).await.ok();

        assert_eq!(document.marks().await, ["a", "b"], "{}", document.kind);
    }
}

#[tokio::test]
async fn a_records_last_value_goes_though_a_lagging_read_shows_no_record() {
    let w = World::new().await;
    let document = Document::of(&w.aws, "route53_record").await;
    w.aws.keep_history(&[document.read]);
    w.ensure(&document.entry("a", "a")).await.does("create");
    // The look is fresh, and the read just before the write is not.
    w.aws
        .after(1, document.read, 1, Effect::Lag(Lag::Writes(1)));

    w.release(&document.entry("a", "a")).await.ok();

    assert_eq!(w.aws.struck(|it| matches!(it, Effect::Lag(_))), 1);
    assert_eq!(document.marks().await, [""; 0]);
}

#[tokio::test]
async fn a_value_that_a_key_never_had_is_believed_at_once() {
    let w = World::new().await;
    let [a, b] = ["a", "b"].map(|consumer| with_policy(consumer, "s3:*"));
    w.ensure(&a).await.ok();
    w.ensure(&b).await.ok();
    w.aws.put_inline("shared", "b", allowing("sqs:*")).await;

    let plan = w.replan(&a).await.does("none");

    assert_eq!(warned(&plan), ["drift"]);
    let plan = w.replan(&b).await.does("update");
    assert_eq!(plan["changes"].each("field"), ["inline_policies.b"]);
}

#[tokio::test]
async fn the_reconciler_mends_a_write_that_lands_late() {
    // Within the lag of the later write, and beyond it.
    for late_by in [0, 200] {
        let w = World::with_clock("", &[]).await;
        let document = shared_by(&w, "iam_role", &["first"]).await;
        w.aws.next(1, document.write, Effect::Late);
        w.ensure(&document.entry("a", "a")).await.ok();
        w.ensure(&document.entry("b", "b")).await.ok();
        w.advance(seconds(late_by)).await;
        w.reconcile().await;
        w.aws.land_late_writes().await;
        assert_eq!(document.marks().await, ["a", "first"]);

        w.reconcile().await;

        let marks = document.marks().await;
        assert_eq!(marks, ["a", "b", "first"], "late by {late_by} s");
    }
}

#[tokio::test]
async fn an_entry_that_landed_unanswered_and_was_missed_by_a_stale_look_goes_with_its_consumer() {
    let w = World::with_clock("", &[IMPATIENT]).await;
    let document = shared_by(&w, "iam_role", &["a"]).await;
    let b = document.entry("b", "b");
    w.aws.freeze_reads(&[document.read]);
    w.aws.always(document.write, Effect::LoseReply);
    w.ensure(&b).await.refused(503, "unavailable");
    w.advance(seconds(15)).await;
    w.reconcile().await;
    w.aws.heal();
    w.ensure(&refreshing(b.clone())).await.ok();
    assert_eq!(document.marks().await, ["a", "b"]);
    w.advance(HOUR).await;

    w.release(&b).await.ok();

    assert_eq!(document.marks().await, ["a"]);
}

#[tokio::test]
async fn anothers_write_does_not_prolong_the_lag_of_a_released_value() {
    let w = World::with_clock("", &[]).await;
    let record = shared_by(&w, "route53_record", &["first", "a"]).await;
    w.release(&record.entry("a", "a")).await.ok();
    w.advance(seconds(100)).await;
    w.ensure(&record.entry("b", "b")).await.ok();
    w.advance(seconds(100)).await;
    let values = ["\"entry-a\"", "\"entry-b\"", "\"entry-first\""];
    w.aws
        .set_record(record.zone(), "example.com", "TXT", &values)
        .await;

    w.reconcile().await;
    w.ensure(&record.entry("b", "edited")).await.ok();

    assert_eq!(record.marks().await, ["a", "edited", "first"]);
}
