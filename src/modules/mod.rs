//! The Terraform modules, made from the kinds' descriptions and the files in `templates/module`.

#[cfg(feature = "server")]
pub mod archive;
mod readme;
mod typed;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use ensured_client::WAITS_FOR_AWS;
use ensured_core::kinds;
use ensured_core::model::schema::Schema;

/// Text by file name.
type Files = BTreeMap<&'static str, String>;

macro_rules! templates {
    ($folder:literal: $($name:literal),+) => {
        Files::from([$(($name, include_str!(concat!("../../templates/module/", $folder, "/", $name)).to_owned())),+])
    };
}

const NOTICE: &str = "Written by `ensured modules`. Edits are lost at the next run.";

struct Module {
    folder: &'static str,
    about: &'static str,
    /// Whether it takes the variables that say how its spec is merged.
    declares: bool,
    /// `None` if its caller chooses the kind.
    schema: Option<&'static Schema>,
    files: Files,
}

fn all() -> Vec<Module> {
    let untyped = [
        Module {
            folder: "use",
            about: "Depends on a resource of any kind, with no opinion on it.",
            declares: false,
            schema: None,
            files: templates!("use": "main.tf", "outputs.tf", "variables.tf"),
        },
        Module {
            folder: "resource",
            about: "A resource of any kind, with an untyped spec.",
            declares: true,
            schema: None,
            files: templates!("resource": "main.tf", "outputs.tf", "variables.tf"),
        },
    ];
    kinds::ALL
        .iter()
        .map(|kind| typed::module(kind.schema()))
        .chain(untyped)
        .collect()
}

/// How often an ensure is sent again. While AWS is at work, the registry asks for a pause of five seconds.
fn attempts(module: &Module) -> String {
    let longer = format!("ceil({} / (5 + var.wait))", WAITS_FOR_AWS.as_secs());
    let slow = kinds::ALL
        .iter()
        .map(|kind| kind.schema())
        .filter(|it| it.is_slow());
    let slow = Vec::from_iter(slow.map(|it| it.kind));
    match module.schema {
        Some(schema) if schema.is_slow() => format!("var.retries + {longer}"),
        None if module.declares => {
            format!("var.retries + (contains({slow:?}, trimspace(var.kind)) ? {longer} : 0)")
        }
        _ => "var.retries".to_owned(),
    }
}

/// Every file by its path. Each module has its own copy of what they share, as links break in archives.
fn files() -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for mut module in all() {
        module.files.extend(
            templates!("common": "proofs.tf", "release.sh", "steps.tf", "variables_registry.tf", "versions.tf"),
        );
        if module.declares {
            module
                .files
                .extend(templates!(".": "variables_declaration.tf"));
        }
        files.insert(format!("{}/README.md", module.folder), readme::of(&module));
        let attempts = attempts(&module);
        for (name, text) in module.files {
            let text = text.replace("ENSURE_ATTEMPTS", &attempts);
            let text = if name.ends_with(".tf") {
                format!("# {NOTICE}\n\n{text}")
            } else {
                text
            };
            files.insert(format!("{}/{name}", module.folder), text);
        }
    }
    files
}

pub fn write(folder: &Path) -> Result<()> {
    for (path, text) in files() {
        let path = folder.join(path);
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
