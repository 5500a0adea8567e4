//! The README and the docs.

mod checks;
mod setting_up;
mod tutorial;

use std::path::{Path, PathBuf};

use crate::harness::*;

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(REPOSITORY).join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let folder = |name| {
        std::fs::read_dir(format!("{REPOSITORY}/{name}"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let docs = folder("docs").chain(folder("docs/reference"));
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain(
        ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"]
            .map(|page| Path::new(REPOSITORY).join(page)),
    )
    .collect()
}

/// The text between each `open` and the next `close`.
fn between<'a>(text: &'a str, open: &str, close: &str) -> Vec<&'a str> {
    text.split(open)
        .skip(1)
        .map(|rest| rest.split_once(close).unwrap().0)
        .collect()
}

pub fn snippet(page: &str, language: &str, holding: &str) -> String {
    let text = read(page);
    let all = between(&text, &format!("```{language}\n"), "```");
    all.into_iter()
        .find(|snippet| snippet.contains(holding))
        .unwrap()
        .to_owned()
}
