//! `iam_oidc_provider`: an issuer that roles can trust. An account holds one for each URL.

use serde_json::Value;

use super::{iam, tags};
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::glob::glob_matches;
use crate::base::input::check_ascii;
use crate::base::words::bare;
use crate::base::{input, words};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Sentence, Subject};
use crate::model::schema::{
    Declarers, Field, Life, Location, Schema, Shape, Takes, USUAL_LAG, fields,
};
use crate::model::terraform::Form;
use crate::model::values::Values;

pub const SCHEME: &str = "https://";

/// The hosts whose tokens are known to have no last slash in `iss`, so that a typed one is a slip.
const WITHOUT_SLASH: [&str; 5] = [
    "token.actions.githubusercontent.com",
    "gitlab.com",
    "app.terraform.io",
    "accounts.google.com",
    "oidc.eks.*",
];

pub struct OidcProvider;

fields! {
    pub enum ProviderField {
        /// Audiences.
        ClientIds = Field::parts("client_ids", Shape::Set, Takes::Text, read_client_id),
        /// Certificate thumbprints. AWS fills one in if nobody gives any.
        Thumbprints = Field {
            written_whole: true,
            keeps_last: true,
            ..Field::parts("thumbprints", Shape::Set, Takes::Text, read_thumbprint)
        },
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "iam_oidc_provider",
    about: "An issuer that roles can trust.",
    named: "The issuer's URL.",
    outputs: &[
        ("arn", "Its ARN."),
        (
            "name",
            "The issuer's URL without its scheme, as condition keys start.",
        ),
        ("unique_id", "When it was created, as AWS gives it no id."),
    ],
    location: Location::Global,
    names_ignore_case: true,
    life: Life::Collected,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        name_attributes: &["url"],
        name_abouts: &["The issuer's URL."],
        // In every module, `url` is the registry's.
        variables: &[("url", "issuer_url")],
        name_prefix: SCHEME,
        import_id: Some("arn"),
        renamed: &[
            ("client_ids", "client_id_list"),
            ("thumbprints", "thumbprint_list"),
        ],
        ..Form::new("aws_iam_openid_connect_provider", "iam-oidc-provider")
    }),
};

fn read_client_id(typed: &Value) -> Result<Value, String> {
    match input::text(typed)?.trim() {
        id if (1..=255).contains(&id.len()) && !id.contains(char::is_control) => Ok(id.into()),
        _ => Err("a client id must be one line of 1 to 255 characters.".into()),
    }
}

/// Also as openssl prints it, in capitals and with colons.
fn read_thumbprint(typed: &Value) -> Result<Value, String> {
    match input::text(typed)?.trim().replace(':', "").to_lowercase() {
        hex if hex.len() == 40 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Ok(hex.into())
        }
        _ => Err(format!(
            "{} must be 40 hexadecimal digits.",
            words::show(typed)
        )),
    }
}

impl Kind for OidcProvider {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    /// The URL without its scheme, and with the host in lower case. IAM matches a token's `iss` exactly,
    /// so a last slash stays.
    fn read_name(&self, typed: &str) -> Result<String, String> {
        let rest = match typed.split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => rest,
            Some(_) => return Err(format!("an issuer's URL must start with {SCHEME}")),
            None => typed,
        };
        let (has_slash, rest) = (rest.ends_with('/'), rest.trim_end_matches('/'));
        check_ascii(rest, 1..=255 - SCHEME.len(), "./:_~%-")
            .map_err(|why| format!("the issuer's URL {why}"))?;
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if !host.contains('.') {
            return Err(
                "must be an issuer's URL, such as https://token.actions.githubusercontent.com"
                    .into(),
            );
        }
        let host = host.trim_end_matches(":443").to_lowercase();
        let has_none = WITHOUT_SLASH
            .iter()
            .any(|glob| glob_matches(glob, &host, false));
        let slash = if has_slash && !has_none { "/" } else { "" };
        Ok(format!("{host}{path}{slash}"))
    }

    fn fold_name(&self, name: &str) -> String {
        name.trim_end_matches('/').to_lowercase()
    }

    fn predict(&self, account: &Account, identity: &Identity, _path: &str) -> Outputs {
        iam::predict(account, "oidc-provider", "/", &identity.name)
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        self.read_name(arn.iam("oidc-provider")?).ok()
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        for (field, most) in [("client_ids", 100), ("thumbprints", 5)] {
            let count = values.parts(field).count();
            if count > most {
                return Err(Error::invalid(
                    &format!("spec.{field}"),
                    format!("{count} are over IAM's {most}. Drop some."),
                ));
            }
        }
        tags::check_count(values)
    }

    /// Any role that trusts the issuer takes the new audience's tokens, and those of whoever has the new certificate.
    fn outsider_in(&self, account: &Account, name: &str, change: &Change) -> Option<String> {
        let is_unlisted = account.guardrails.allowed_issuers.is_none();
        (is_unlisted && change.field.field() != "tags")
            .then(|| format!("believing the issuer {name}"))
    }

    fn tell(&self, change: &Change, _is_new: bool) -> Vec<Sentence> {
        match change.field.field() {
            "client_ids" => Sentence::for_each_side(
                change,
                |id| format!("Tokens for the audience {} are let in.", bare(id)),
                |id| format!("Tokens for the audience {} are no longer let in.", bare(id)),
            ),
            _ => Vec::new(),
        }
    }

    fn effect(&self, change: &Change) -> Effect {
        Effect::narrows_if(change.is_removal() && change.field.field() != "tags")
    }

    fn guard(
        &self,
        account: &Account,
        name: &str,
        _values: &Values,
        _subject: Subject,
    ) -> Result<()> {
        account.guardrails.on(&SCHEMA, name).check_issuer(name)
    }
}
