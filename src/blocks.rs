//! Writes Terraform blocks for people to paste. Names and values stay text.

use std::fmt;

use ensured_core::base::input::as_list;
use ensured_core::model::identity::DEFAULT;
use ensured_core::model::kind::Kind;
use ensured_core::model::schema::{Field, Schema, Shape};
use ensured_core::model::terraform::Form;
use hcl::expr::{FuncCall, Variable};
use hcl::format::{Format, Formatter};
use hcl::{BlockBuilder, Expression};
use serde_json::{Map, Value};

/// Where the printed `module` blocks look for the modules, unless told otherwise.
pub const MODULES: &str = "./ensured/terraform/modules";

pub struct Block(hcl::Block);

/// A block's label, made from any name.
pub fn label(name: &str) -> String {
    let words: Vec<&str> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let label = words.join("_").to_lowercase();
    if label.starts_with(|c: char| c.is_ascii_alphabetic()) {
        label
    } else {
        format!("_{label}")
    }
}

/// A reference such as `var.token`, which is written as it is.
pub fn reference(address: impl Into<String>) -> Expression {
    Variable::unchecked(address.into()).into()
}

fn object(members: &Map<String, Value>, write: fn(&Value) -> Expression) -> Expression {
    members
        .iter()
        .map(|(key, value)| (key.clone(), write(value)))
        .collect()
}

fn literal(value: &Value) -> Expression {
    match value {
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(literal).collect(),
        Value::Object(members) => object(members, literal),
        plain => reference(plain.to_string()),
    }
}

/// The provider and the typed modules take a document as a string.
pub fn argument(value: &Value) -> Expression {
    if value.is_object() {
        return FuncCall::builder("jsonencode")
            .arg(literal(value))
            .build()
            .into();
    }
    literal(value)
}

fn of_field(field: &Field, value: &Value) -> Expression {
    match (field.shape, value) {
        (Shape::Map(_), Value::Object(parts)) if field.object.is_none() => object(parts, argument),
        (Shape::Map(_), _) => literal(value),
        _ => argument(value),
    }
}

impl Block {
    pub fn new(keyword: &str, labels: &[&str]) -> Self {
        Self(
            BlockBuilder::new(keyword)
                .add_labels(labels.iter().copied())
                .build(),
        )
    }

    pub fn set(mut self, name: &str, value: impl Into<Expression>) -> Self {
        self.0.body.0.push(hcl::Attribute::new(name, value).into());
        self
    }

    pub fn set_if_given(self, name: &str, text: Option<&str>) -> Self {
        text.into_iter()
            .fold(self, |block, text| block.set(name, text))
    }

    pub fn nest(mut self, block: Self) -> Self {
        self.0.body.0.push(block.0.into());
        self
    }

    /// Attributes as a state has them, where a list of objects stands for nested blocks.
    pub fn attributes(self, state: &Value) -> Self {
        let is_block = |value: &Value| value[0].is_object();
        let (blocks, plain): (Vec<_>, Vec<_>) = state
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
            .partition(|(_, value)| is_block(value));
        let own = plain.into_iter().fold(self, |block, (name, value)| {
            block.set(
                name,
                if name == "tags" || name == "labels" {
                    literal(value)
                } else {
                    argument(value)
                },
            )
        });
        let nested = blocks.into_iter().flat_map(|(name, all)| {
            as_list(all)
                .iter()
                .map(|inner| Self::new(name, &[]).attributes(inner))
        });
        nested.fold(own, Self::nest)
    }

    /// The fields of `spec` as the provider's resource takes them, or as the typed module does.
    pub fn fields(
        self,
        schema: &Schema,
        form: &Form,
        spec: &Map<String, Value>,
        for_module: bool,
    ) -> Self {
        let given: Vec<(&Field, &Value)> = schema
            .fields
            .iter()
            .filter_map(|field| Some((field, spec.get(field.name)?)))
            .collect();
        let place = |field: &Field| form.attribute(field.name).split_once('.');
        let outer = |field: &Field| place(field).map(|(outer, _)| outer);
        let groups = given.chunk_by(|(a, _), (b, _)| outer(a).is_some() && outer(a) == outer(b));
        groups.fold(self, |block, group| {
            let (field, value) = group[0];
            let inner: Value = group
                .iter()
                .filter_map(|(field, value)| Some((place(field)?.1, (*value).clone())))
                .collect();
            match outer(field) {
                Some(outer) if for_module => block.set(outer, literal(&inner)),
                Some(outer) => block.nest(Self::new(outer, &[]).attributes(&inner)),
                None => block.field(form, field, value, for_module),
            }
        })
    }

    fn field(self, form: &Form, field: &Field, value: &Value, for_module: bool) -> Self {
        if let Some(repeated) = form.repeated(field.name).filter(|_| !for_module) {
            let (name, constant) = repeated.constant;
            let block = |member| {
                Self::new(repeated.block, &[])
                    .set(repeated.attribute, literal(member))
                    .set(name, constant)
            };
            return as_list(value).iter().map(block).fold(self, Self::nest);
        }
        let attribute = form.attribute(field.name);
        let name = if for_module {
            form.variable(attribute)
        } else {
            attribute
        };
        self.set(name, of_field(field, value))
    }
}

impl fmt::Display for Block {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut formatter = Formatter::builder().prefer_ident_keys(true).build_vec();
        let text = self
            .0
            .format_string(&mut formatter)
            .map_err(|_| fmt::Error)?;
        // hcl-rs leaves the controls above ASCII's first 32 as they are, and a terminal would obey them.
        let escape = |c: char| match c {
            '\u{7f}'..='\u{9f}' => format!("\\u{:04x}", u32::from(c)),
            c => c.to_string(),
        };
        write_aligned(out, &text.chars().map(escape).collect::<String>())
    }
}

/// Aligns the equals signs as `terraform fmt` does: within each run of one-line values.
fn write_aligned(out: &mut fmt::Formatter, text: &str) -> fmt::Result {
    fn assignment(line: &str) -> Option<(&str, &str)> {
        let (name, value) = line.split_once(" = ")?;
        let is_whole_name = name.matches('"').count() % 2 == 0 && !name.contains('\\');
        (is_whole_name && !value.ends_with(['{', '['])).then_some((name, value))
    }
    let lines: Vec<&str> = text.lines().collect();
    for run in lines.chunk_by(|a, b| assignment(a).is_some() && assignment(b).is_some()) {
        let names = run.iter().filter_map(|line| assignment(line));
        let width = names
            .map(|(name, _)| name.chars().count())
            .max()
            .unwrap_or_default();
        for line in run {
            match assignment(line) {
                Some((name, value)) => writeln!(out, "{name:width$} = {value}")?,
                None => writeln!(out, "{line}")?,
            }
        }
    }
    Ok(())
}

/// A dependency, as a call of a module or as a resource of our provider.
pub struct Call<'a> {
    /// `None` for the provider.
    pub modules: Option<&'a str>,
    pub consumer: &'a str,
    pub kind: &'a dyn Kind,
    pub name: &'a str,
    pub account: &'a str,
    pub region: Option<&'a str>,
}

impl Call<'_> {
    fn resource_type(&self, declares: bool) -> String {
        let kind = if declares {
            self.kind.schema().kind
        } else {
            "use"
        };
        format!("{}{kind}", ensured_provider::PREFIX)
    }

    pub fn address(&self, label: &str, declares: bool) -> String {
        match self.modules {
            Some(_) => format!("module.{label}"),
            None => format!("{}.{label}", self.resource_type(declares)),
        }
    }

    fn open(&self, label: &str, form: Option<&Form>) -> Block {
        let block = match self.modules {
            Some(modules) => Block::new("module", &[label])
                .set(
                    "source",
                    format!(
                        "{}/{}",
                        modules.trim_end_matches('/'),
                        form.map_or("use", |it| it.module)
                    ),
                )
                .set("url", reference("var.ensured_url"))
                .set("token", reference("var.ensured_token")),
            None => Block::new("resource", &[&self.resource_type(form.is_some()), label]),
        };
        block
            .set("consumer", self.consumer)
            .set_if_given(
                "account",
                Some(self.account).filter(|account| *account != DEFAULT),
            )
            .set_if_given("region", self.region)
    }

    pub fn using(&self, label: &str) -> Block {
        self.open(label, None)
            .set("kind", self.kind.schema().kind)
            .set("name", self.name)
    }

    pub fn declaring(&self, label: &str, form: &Form, spec: &Map<String, Value>) -> Block {
        if self.modules.is_none() {
            let given = self
                .kind
                .schema()
                .declarable()
                .filter_map(|field| Some((field, spec.get(field.name)?)));
            let named = self.open(label, Some(form)).set("name", self.name);
            return given.fold(named, |block, (field, value)| {
                block.set(field.name, of_field(field, value))
            });
        }
        form.naming(self.name)
            .fold(self.open(label, Some(form)), |block, (attribute, text)| {
                block.set(form.variable(attribute), text)
            })
            .fields(self.kind.schema(), form, spec, true)
    }
}
