//! The calls for `route53_record`.

use async_trait::async_trait;
use aws_sdk_route53::Client;
use aws_sdk_route53::types::{
    Change, ChangeAction, ChangeBatch, ResourceRecord, ResourceRecordSet,
};
use ensured_core::kinds::route53_record::{DEFAULT_TTL, Name, RecordField, SCHEMA, txt};
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

use crate::entries::{self, Shown};
use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, Fault, Outcome, Session};

const LIST: &str = "route53:ListResourceRecordSets";
const CHANGE: &str = "route53:ChangeResourceRecordSets";

pub struct Route53RecordDriver;

/// A zone that does not exist is a refusal, and not a record that could be made.
async fn find(aws: &Session, name: Name<'_>) -> Outcome<Option<ResourceRecordSet>> {
    let request = aws
        .client(Client::new)
        .list_resource_record_sets()
        .hosted_zone_id(name.zone_id)
        .start_record_name(name.escaped_domain())
        .start_record_type(name.record_type.into())
        .max_items(1);
    let listed = aws
        .call(LIST, || request.clone().send())
        .await?
        .resource_record_sets;
    let is_meant = |set: &ResourceRecordSet| {
        name.has_domain(&set.name) && set.r#type.as_str() == name.record_type
    };
    match listed.into_iter().find(is_meant) {
        Some(set)
            if set.alias_target.is_some()
                || set.set_identifier.is_some()
                || set.traffic_policy_instance_id.is_some() =>
        {
            let why = "the record is an alias or has a routing policy, so it has no plain list of values to share";
            Err(CloudError::new(Fault::Refused, LIST, "NotShareable", why))
        }
        found => Ok(found),
    }
}

fn shown(set: Option<&ResourceRecordSet>) -> Vec<Shown<ResourceRecord>> {
    let entry = |raw: &ResourceRecord| {
        let key = txt::plain(&raw.value);
        Shown {
            value: key.as_str().into(),
            key,
            raw: raw.clone(),
        }
    };
    set.into_iter()
        .flat_map(ResourceRecordSet::resource_records)
        .map(entry)
        .collect()
}

fn record(name: Name, value: &str) -> Outcome<ResourceRecord> {
    Ok(ResourceRecord::builder().value(name.spell(value)).build()?)
}

/// `None` with no values, as Route 53 has no empty record.
fn record_set(
    name: Name,
    ttl: Option<i64>,
    records: Vec<ResourceRecord>,
) -> Outcome<Option<ResourceRecordSet>> {
    let set = ResourceRecordSet::builder()
        .name(name.domain.replace('/', r"\057"))
        .r#type(name.record_type.into())
        .ttl(ttl.unwrap_or(DEFAULT_TTL));
    Ok((!records.is_empty())
        .then(|| set.set_resource_records(Some(records)).build())
        .transpose()?)
}

fn record_set_of(name: Name, values: &Values) -> Outcome<Option<ResourceRecordSet>> {
    let records = values
        .parts("records")
        .map(|(value, _)| record(name, value))
        .collect::<Outcome<_>>()?;
    record_set(name, values.get("ttl").as_i64(), records)
}

fn holds_the_same(a: Option<&ResourceRecordSet>, b: Option<&ResourceRecordSet>) -> bool {
    let content = |set: &ResourceRecordSet| {
        let mut values: Vec<String> = set
            .resource_records()
            .iter()
            .map(|record| record.value.clone())
            .collect();
        values.sort();
        (set.ttl, values)
    };
    a.map(content) == b.map(content)
}

/// Replaces the record with what `wanted` makes of it, which also hears whether an attempt has gone
/// unanswered. A batch is atomic and its DELETE must match, so no edit in between is ever lost.
///
/// A read that shows what is wanted may lag, so the batch is sent all the same, and checks it.
/// If that is no record at all, the check is to delete the one that is `believed` to be there.
async fn swap(
    aws: &Session,
    name: Name<'_>,
    believed: Option<ResourceRecordSet>,
    wanted: impl Fn(Option<&ResourceRecordSet>, bool) -> Outcome<Option<ResourceRecordSet>>,
) -> Outcome<()> {
    let (mut pauses, mut may_have_landed) = (aws.pauses(), false);
    loop {
        let old = find(aws, name).await?;
        let new = wanted(old.as_ref(), may_have_landed)?;
        let seems_gone = old.is_none() && new.is_none();
        let old = if seems_gone { believed.clone() } else { old };
        if seems_gone && old.is_none() {
            return Ok(());
        }
        let mut batch = ChangeBatch::builder().comment("ensured");
        for (action, set) in [(ChangeAction::Delete, old), (ChangeAction::Create, new)] {
            if let Some(set) = set {
                batch = batch.changes(
                    Change::builder()
                        .action(action)
                        .resource_record_set(set)
                        .build()?,
                );
            }
        }
        let request = aws
            .client(Client::new)
            .change_resource_record_sets()
            .hosted_zone_id(name.zone_id)
            .change_batch(batch.build()?);
        let Err(error) = aws.call_once(CHANGE, || request.clone().send()).await else {
            return Ok(());
        };
        if seems_gone && error.says("InvalidChangeBatch", "not found") {
            return Ok(());
        }
        let is_overtaken = ["already exists", "not found", "do not match"]
            .iter()
            .any(|words| error.says("InvalidChangeBatch", words));
        may_have_landed |= error.fault == Fault::Outage;
        match pauses
            .next()
            .filter(|_| is_overtaken || error.fault == Fault::Outage)
        {
            Some(pause) => tokio::time::sleep(pause).await,
            None if is_overtaken => {
                return Err(CloudError {
                    fault: Fault::Busy,
                    ..error
                });
            }
            None => return Err(error),
        }
    }
}

#[async_trait]
impl Driver for Route53RecordDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("route53", 1)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let Some(set) = find(aws, Name::of(name)).await? else {
            return Ok(None);
        };
        let mut object = Object {
            name: name.to_owned(),
            // Nothing tells a record from an earlier one of its name.
            unique_id: name.to_owned(),
            outputs: Name::of(name).outputs().into(),
            ..Default::default()
        };
        object.values.set(&SCHEMA, "ttl", set.ttl);
        object.note_other(
            "aws_route53_record.health_check_id",
            set.health_check_id(),
            "",
        );
        for Shown { key, value, .. } in shown(Some(&set)) {
            object.values.set_part(&SCHEMA, "records", &key, value);
        }
        Ok(Some(object))
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let name = Name::of(name);
        let new = record_set_of(name, values)?;
        swap(aws, name, None, |old, may_have_landed| {
            match old.is_none() || (may_have_landed && holds_the_same(old, new.as_ref())) {
                true => Ok(new.clone()),
                false => Err(CloudError::new(
                    Fault::Exists,
                    CHANGE,
                    "InvalidChangeBatch",
                    "the record already exists",
                )),
            }
        })
        .await
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let name = Name::of(&object.name);
        let (RecordField::Ttl | RecordField::Records) = write.field();
        swap(aws, name, record_set_of(name, write.present)?, |old, _| {
            let records = entries::to_send(
                write,
                "records",
                shown(old),
                entries::Read::Checked,
                |value, _| record(name, value),
            )?;
            let sets_ttl = write
                .changes
                .iter()
                .any(|change| change.field.field() == "ttl");
            let kept = old.and_then(|set| set.ttl).filter(|_| !sets_ttl);
            record_set(name, kept.or(write.result().get("ttl").as_i64()), records)
        })
        .await
    }

    /// It went with its last value. One that is there again is somebody else's.
    async fn delete(&self, _aws: &Session, _object: &Object) -> Outcome<()> {
        Ok(())
    }

    /// A record has no tag to be recovered by.
    async fn list(&self, _aws: &Session) -> Outcome<Vec<String>> {
        Ok(Vec::new())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let zones = format!("arn:{}:route53:::hostedzone/*", reach.account.partition);
        vec![allow(
            "Records",
            "route53",
            "ListResourceRecordSets ChangeResourceRecordSets",
            zones,
        )]
    }
}
