//! The module of one kind. Its variables are named as the `aws` provider's attributes are.

use ensured_core::model::identity::DEFAULT;
use ensured_core::model::schema::{Field, Location, Schema};
use ensured_core::model::types::{Member, Type};

use super::{Files, Module};

/// Lines of `name = value` as `terraform fmt` sets them: a value of several lines ends a column.
pub fn aligned(depth: usize, pairs: &[(impl AsRef<str>, String)]) -> String {
    let indent = "  ".repeat(depth);
    let columns = pairs.chunk_by(|a, b| !a.1.contains('\n') && !b.1.contains('\n'));
    let lines = columns.flat_map(|column| {
        let (width, indent) = (
            column
                .iter()
                .map(|(name, _)| name.as_ref().len())
                .max()
                .unwrap_or_default(),
            &indent,
        );
        column.iter().map(move |(name, value)| {
            format!(
                "{indent}{:width$} = {}\n",
                name.as_ref(),
                value.replace('\n', &format!("\n{indent}"))
            )
        })
    });
    lines.collect()
}

fn braced(pairs: &[(impl AsRef<str>, String)]) -> String {
    format!("{{\n{}}}", aligned(1, pairs))
}

fn object_type(members: &[Member]) -> String {
    let member = |member: &Member| {
        (
            member.name,
            if member.required {
                hcl_type(member.of_type)
            } else {
                format!("optional({})", hcl_type(member.of_type))
            },
        )
    };
    format!(
        "object({})",
        braced(&members.iter().map(member).collect::<Vec<_>>())
    )
}

fn hcl_type(of_type: Type) -> String {
    match of_type {
        Type::Text | Type::Json => "string".into(),
        Type::Number => "number".into(),
        Type::Flag => "bool".into(),
        Type::Any => "any".into(),
        Type::List(item) => format!("list({})", hcl_type(*item)),
        Type::Set(item) => format!("set({})", hcl_type(*item)),
        Type::Map(item) => format!("map({})", hcl_type(*item)),
        Type::Object(members) => object_type(members),
    }
}

/// `check` is a condition and its message.
fn variable(
    name: &str,
    about: &str,
    of_type: String,
    default: Option<&str>,
    check: Option<(String, String)>,
) -> String {
    let mut pairs = vec![("description", format!("{about:?}")), ("type", of_type)];
    pairs.extend(default.map(|value| ("default", value.to_owned())));
    pairs.extend(
        default
            .filter(|value| *value != "null")
            .map(|_| ("nullable", "false".to_owned())),
    );
    let validation = check.map(|(condition, message)| {
        format!(
            "\n  validation {{\n{}  }}\n",
            aligned(
                2,
                &[
                    ("condition", condition),
                    ("error_message", format!("{message:?}"))
                ]
            )
        )
    });
    format!(
        "variable \"{name}\" {{\n{}{}}}\n",
        aligned(1, &pairs),
        validation.unwrap_or_default()
    )
}

fn describe(field: &Field) -> String {
    let notes = [
        (matches!(field.of_type(), Type::Json), " As JSON."),
        (
            matches!(field.of_type(), Type::Map(Type::Json)),
            " Each as JSON.",
        ),
        (field.is_part(), " They are united with other consumers'."),
        (field.immutable, " It cannot change later."),
    ];
    notes
        .iter()
        .filter(|(holds, _)| *holds)
        .fold(field.about().to_owned(), |text, (_, note)| text + note)
}

fn field_variable(name: &str, field: &Field) -> String {
    let is_json = |value: &str| format!("{value} == null || can(jsondecode({value}))");
    let as_json = |which: &str| format!("{which} {name} must be JSON, as jsonencode gives.");
    let (default, check) = match field.of_type() {
        Type::Json => (
            "null",
            Some((is_json(&format!("var.{name}")), as_json("The"))),
        ),
        Type::Map(Type::Json) => (
            "{}",
            Some((
                format!(
                    "alltrue([for entry in values(var.{name}) : {}])",
                    is_json("entry")
                ),
                as_json("Each of the"),
            )),
        ),
        Type::Any => (
            "{}",
            Some((
                format!("can(keys(var.{name}))"),
                format!("The {name} must be an object."),
            )),
        ),
        Type::Map(_) => ("{}", None),
        Type::Set(_) if field.is_part() => ("[]", None),
        _ => ("null", None),
    };
    variable(
        name,
        &describe(field),
        hcl_type(field.of_type()),
        Some(default),
        check,
    )
}

/// As the `aws` provider has its attribute, which may be `block.member`.
fn attribute(schema: &Schema, field: &Field) -> &'static str {
    schema
        .terraform
        .as_ref()
        .map_or(field.name, |form| form.variable(form.attribute(field.name)))
}

/// One object for the fields that the `aws` provider has in `block`.
fn block_variable(schema: &Schema, block: &str) -> String {
    let inside = schema.declarable().filter_map(|field| {
        Some((
            field,
            attribute(schema, field)
                .split_once('.')
                .filter(|(outer, _)| *outer == block)?
                .1,
        ))
    });
    let (about, members): (Vec<_>, Vec<_>) = inside
        .map(|(field, name)| {
            (
                format!("{name}: {}", describe(field)),
                field.of_type().optional(name),
            )
        })
        .unzip();
    variable(
        block,
        &about.join(" "),
        object_type(&members),
        Some("null"),
        None,
    )
}

fn name_variables(schema: &Schema) -> Vec<(&'static str, &'static str)> {
    let Some(form) = &schema.terraform else {
        return vec![("name", schema.named)];
    };
    let abouts = form.name_abouts.iter().copied().chain([schema.named]);
    let variables = form.name_attributes.iter().map(|it| form.variable(it));
    variables.zip(abouts).collect()
}

fn output(label: &str, name: &str, about: &str) -> String {
    let [planned, ensured] = ["planned", "ensured"]
        .map(|answer| format!("try(local.{answer}.resource.outputs.{name}, null)"));
    let value = match name {
        "arn" | "name" => format!("local.{name}"),
        // A resource may be made again between the plan and the apply.
        "unique_id" => ensured,
        _ => format!("{planned} != null ? {planned} : {ensured}"),
    };
    format!(
        "output \"{label}\" {}\n",
        braced(&[
            ("description", format!("{about:?}")),
            ("value", value),
            ("depends_on", "[data.http.ensure]".into())
        ])
    )
}

fn outputs(schema: &Schema) -> String {
    let own = if schema.is_in_aws() {
        schema.outputs
    } else {
        &[("name", "The published name.")]
    };
    let blocks = own.iter().flat_map(|(name, about)| {
        let aliases = (schema.terraform.iter().flat_map(|form| form.output_aliases))
            .filter(move |(_, of)| of == name)
            .map(|(alias, _)| *alias);
        [*name]
            .into_iter()
            .chain(aliases)
            .map(|label| output(label, name, about))
    });
    blocks.collect::<Vec<_>>().join("\n")
}

pub fn module(schema: &'static Schema) -> Module {
    let names = name_variables(schema);
    let is_given = |name: &str| {
        (
            format!("try(trimspace(var.{name}), \"\") != \"\""),
            format!("The {name} is empty."),
        )
    };
    let mut variables: Vec<String> = names
        .iter()
        .map(|(name, about)| variable(name, about, "string".into(), None, Some(is_given(name))))
        .collect();
    let name = match &names[..] {
        [] => format!("{DEFAULT:?}"),
        [(only, _)] => format!("var.{only}"),
        parts => format!(
            "\"{}\"",
            parts
                .iter()
                .map(|(part, _)| format!("${{trimspace(var.{part})}}"))
                .collect::<Vec<_>>()
                .join("/")
        ),
    };
    let mut resource = vec![("kind", format!("{:?}", schema.kind)), ("name", name)];
    if schema.location == Location::Regional {
        variables.push(variable(
            "region",
            "The region. The default is the account's.",
            "string".into(),
            Some("null"),
            None,
        ));
        resource.push(("region", "var.region".into()));
    }

    let mut spec = Vec::new();
    for field in schema.declarable() {
        let path = attribute(schema, field);
        let (declared, mut value) = match path.split_once('.') {
            Some((block, _)) => (
                block_variable(schema, block),
                format!("try(var.{path}, null)"),
            ),
            None => (field_variable(path, field), format!("var.{path}")),
        };
        if !variables.contains(&declared) {
            variables.push(declared);
        }
        if field.name == "inline_policies" {
            let blocks = "list(object({ name = string, policy = string }))".into();
            variables.push(variable(
                "inline_policy",
                "More inline policies, in the shape of aws_iam_role's blocks.",
                blocks,
                Some("[]"),
                None,
            ));
            value = format!(
                "merge({value}, {{ for inline in var.inline_policy : inline.name => inline.policy }})"
            );
        }
        spec.push((field.name, value));
    }
    resource.push(("spec", braced(&spec)));

    let mut locals = vec![("resource", braced(&resource))];
    if !schema.is_in_aws() {
        variables.push(variable(
            "take_over",
            "Become the publisher in another consumer's place.",
            "bool".into(),
            Some("false"),
            None,
        ));
        locals.push(("options", "{ take_over = var.take_over }".into()));
    }
    Module {
        folder: schema
            .terraform
            .as_ref()
            .map_or("publish", |form| form.module),
        about: schema.about,
        declares: schema.is_in_aws(),
        schema: Some(schema),
        files: Files::from([
            ("main.tf", format!("locals {}\n", braced(&locals))),
            ("outputs.tf", outputs(schema)),
            ("variables.tf", variables.join("\n")),
        ]),
    }
}
