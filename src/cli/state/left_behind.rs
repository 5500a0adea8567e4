//! What a state says of a resource that no spec can. Only names leave here, as values may be secret.

use std::collections::BTreeSet;

use ensured_core::base::input::is_blank;
use ensured_core::model::schema::Schema;
use ensured_core::model::terraform::Form;
use ensured_core::model::values::Values;
use serde_json::Value;

use super::specs::{is_linked, values_in};
use super::{Document, Instance, Named};

/// What AWS or the provider works out, and what only names the resource.
const DERIVED: &str = "id arn name name_prefix region tags tags_all timeouts unique_id create_date path policy_id \
    attachment_count registry_id repository_url url owner key_id target_key_id target_key_arn fqdn filter_type \
    bucket_prefix bucket_region bucket_domain_name bucket_regional_domain_name hosted_zone_id beginning_archive_time";

/// What AWS has unless it is told otherwise.
const USUAL: [(&str, &str); 16] = [
    ("bootstrap_self_managed_addons", "true"),
    ("support_type", "EXTENDED"),
    ("bucket_namespace", "global"),
    ("log_group_class", "STANDARD"),
    ("kms_data_key_reuse_period_seconds", "300"),
    ("key_usage", "ENCRYPT_DECRYPT"),
    ("customer_master_key_spec", "SYMMETRIC_DEFAULT"),
    ("is_enabled", "true"),
    ("rotation_period_in_days", "365"),
    ("request_payer", "BucketOwner"),
    ("sse_algorithm", "AES256"),
    ("type", "CanonicalUser"),
    ("permissions", "FULL_CONTROL"),
    ("mfa_delete", "Disabled"),
    ("status", "Disabled"),
    (
        "transition_default_minimum_object_size",
        "all_storage_classes_128K",
    ),
];

/// The blocks in which `aws_s3_bucket` repeats what its companions hold, each with a field of that.
const MIRRORS: [(&str, &str); 3] = [
    ("versioning", "versioning"),
    ("server_side_encryption_configuration", "sse_algorithm"),
    ("lifecycle_rule", "lifecycle_rules"),
];

/// Each value that is set, with its path.
fn leaves(path: &str, value: &Value, found: &mut Vec<(String, String)>) {
    let name = path.rsplit('.').next().unwrap_or_default();
    match value {
        _ if DERIVED.split(' ').any(|derived| derived == name) => {}
        Value::Array(items) => items.iter().for_each(|item| leaves(path, item, found)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            leaves(
                format!("{path}.{key}").trim_start_matches('.'),
                member,
                found,
            )
        }),
        // The one setting whose `false` is not what AWS starts with.
        Value::Bool(false) if name != "is_enabled" => {}
        _ if value.is_null() || *value == 0 || *value == "" => {}
        _ => found.push((
            path.to_owned(),
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        )),
    }
}

/// The attributes of `instance` that are set, and that `carried` does not stand for.
pub fn of(schema: &Schema, form: &Form, instance: &Instance, carried: &Values) -> Vec<String> {
    let left = unread(
        schema,
        form,
        &instance.resource_type,
        &instance.values(),
        carried,
    );
    let paths = BTreeSet::from_iter(left.into_iter().map(|(path, _)| path));
    paths
        .iter()
        .map(|path| format!("{}.{path}", instance.address))
        .collect()
}

/// The attributes that differ between two states of a resource, and that no field stands for.
pub fn changed_unread(
    schema: &Schema,
    form: &Form,
    resource_type: &str,
    sides: [&Value; 2],
) -> BTreeSet<String> {
    let [before, after] = sides.map(|attributes| {
        let carried = values_in(schema, form, resource_type, attributes);
        let left = unread(schema, form, resource_type, attributes, &carried).into_iter();
        // No spec can say a resource's whole policy, but a review reads it.
        let is_read = |path: &str| {
            carried.has(path) || (carried.has("policy") && path == form.attribute("policy"))
        };
        BTreeSet::from_iter(left.filter(|(path, _)| !is_read(path)))
    });
    before
        .symmetric_difference(&after)
        .map(|(path, _)| path.clone())
        .collect()
}

fn unread(
    schema: &Schema,
    form: &Form,
    resource_type: &str,
    attributes: &Value,
    carried: &Values,
) -> Vec<(String, String)> {
    let mut known: Vec<String> = form
        .name_attributes
        .iter()
        .chain(form.computed)
        .chain(&form.link_of(resource_type))
        .map(ToString::to_string)
        .collect();
    if resource_type == form.resource {
        let own = schema.declarable().filter(|field| {
            !form
                .companions
                .iter()
                .any(|companion| companion.fields.contains(&field.name))
        });
        known.extend(own.map(|field| form.attribute(field.name).to_owned()));
        known.extend(
            form.repeated
                .iter()
                .map(|repeated| repeated.block.to_owned()),
        );
        known.extend(
            form.children
                .iter()
                .filter_map(|child| Some(child.listed_in?.to_owned())),
        );
        let is_carried = |field: &str| carried.has(field) || carried.parts(field).next().is_some();
        known.extend(
            MIRRORS
                .iter()
                .filter(|(_, field)| is_carried(field))
                .map(|(block, _)| block.to_string()),
        );
    } else if let Some(companion) = form
        .companions
        .iter()
        .find(|companion| companion.resource == resource_type)
    {
        let mut written = Vec::new();
        let attributes = (companion.to_provider)(carried);
        leaves("", &attributes, &mut written);
        // A state has a document as text.
        let members = attributes.as_object().into_iter().flatten();
        known.extend(
            members
                .filter(|(_, it)| it.is_object())
                .map(|(name, _)| name.clone()),
        );
        known.extend(
            written
                .iter()
                .filter_map(|(path, _)| Some(path.rsplit('.').next()?.to_owned())),
        );
    } else {
        return Vec::new();
    }
    let mut set = Vec::new();
    leaves("", attributes, &mut set);
    if !schema.has_tags() && !is_blank(&attributes["tags_all"]) {
        set.push(("tags".to_owned(), String::new()));
    }
    let is_left = |(path, value): &(String, String)| {
        let name = path.rsplit('.').next().unwrap_or_default();
        let is_known = |known: &String| {
            known == name || known == path || path.starts_with(&format!("{known}."))
        };
        !known.iter().any(is_known) && !USUAL.contains(&(name, value))
    };
    set.into_iter().filter(is_left).collect()
}

/// The state's resources that configure it and have no counterpart, such as a bucket's CORS rules.
pub fn resources(state: &Document, named: &Named, form: &Form) -> Vec<String> {
    let links = Vec::from_iter(
        form.children
            .iter()
            .flat_map(|child| child.resources.iter().copied())
            .chain(form.companions.iter().map(|companion| companion.resource))
            .filter_map(|part| form.link_of(part)),
    );
    let is_of_it = |instance: &&Instance| {
        let is_other_part = instance
            .resource_type
            .starts_with(&format!("{}_", form.resource))
            && form.link_of(&instance.resource_type).is_none();
        instance.is_managed
            && is_other_part
            && links
                .iter()
                .chain(&["role_name"])
                .any(|link| is_linked(&instance.values(), link, named, &named.identity.name))
    };
    state
        .instances
        .iter()
        .filter(is_of_it)
        .map(|instance| {
            format!(
                "{}, which stays a resource of this configuration",
                instance.address
            )
        })
        .collect()
}
