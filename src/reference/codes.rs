//! Errors, warnings and findings.

use ensured_core::base::error::Code;
use ensured_core::base::warning::WarningCode;
use ensured_core::report::findings::FindingCode;
use strum::{EnumMessage, IntoEnumIterator, VariantArray};

use super::{code, table};
use crate::web::problem::status_of;

/// A variant's comment is its meaning, and its message is what to do.
fn row(word: &str, variant: &impl EnumMessage) -> [String; 3] {
    let text = |text: Option<&str>| {
        text.unwrap_or_else(|| panic!("`{word}` needs a comment and a message"))
            .to_owned()
    };
    [
        code(word),
        text(variant.get_documentation()),
        text(variant.get_message()),
    ]
}

pub fn errors() -> String {
    let rows = Code::VARIANTS.iter().map(|error| {
        let [word, cause, cure] = row(error.into(), error);
        [word, status_of(*error).as_u16().to_string(), cause, cure]
    });
    let start = "# Errors\n\nAn error's `detail` names its cause and its cure. Its `request_id` finds it in the server's log.\n\n";
    let more = "Read on: [tokens](../security.md#tokens), [guardrails](../security.md#guardrails), \
        [conflicts](../sharing.md), [accounts](settings.md#accounts), [retiring a consumer](../teams.md), \
        and [the steps after a restore](../operations.md#after-a-restore).";
    start.to_owned() + &table(["Code", "Status", "Cause", "What to do"], rows) + more
}

pub fn warnings() -> String {
    let known = WarningCode::iter().filter(|warning| !matches!(warning, WarningCode::Other(_)));
    let start = "# Warnings\n\nA warning stops nothing. The modules show it as a failed `check`, and the provider as Terraform's own warning.\n\
     `ignore_warnings` hides those that you accept. It also takes `review`, for [the review](../review.md) of an update.\n\
     [Shared documents](../documents.md) explains the warnings about entries.\n\n";
    start.to_owned()
        + &table(
            ["Code", "Meaning", "What to do"],
            known.map(|warning| row(&warning.to_string(), &warning)),
        )
}

pub fn findings() -> String {
    let start = "# Findings\n\nThe most urgent comes first. [Operations](../operations.md#findings) says where to read them.\n\n";
    start.to_owned()
        + &table(
            ["Code", "Meaning", "What to do"],
            FindingCode::VARIANTS
                .iter()
                .map(|finding| row(finding.into(), finding)),
        )
}
