//! The modules as the archives that Terraform downloads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::package::VERSION;

/// As each earlier release served them, so that a pinned `source` outlives an upgrade.
const RELEASED: [(&str, &[u8]); 2] = [
    ("0.1.0", include_bytes!("released/0.1.0.tar.gz")),
    ("0.2.0", include_bytes!("released/0.2.0.tar.gz")),
];

static CURRENT: LazyLock<Vec<u8>> = LazyLock::new(|| pack().expect("a vector takes every write"));

/// With no time or owner, so that all replicas serve the same bytes.
fn pack() -> std::io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, text) in super::files() {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, text.as_bytes())?;
    }
    archive.into_inner()?.finish()
}

pub fn versions() -> Vec<&'static str> {
    RELEASED
        .iter()
        .map(|(version, _)| *version)
        .chain([VERSION, "latest"])
        .collect()
}

pub fn of(version: &str) -> Option<&'static [u8]> {
    match version {
        VERSION | "latest" => Some(&CURRENT),
        _ => RELEASED
            .iter()
            .find(|(released, _)| *released == version)
            .map(|(_, bytes)| *bytes),
    }
}

/// The releases that have the module in the folder `name`.
pub fn versions_of(name: &str) -> Option<&'static BTreeSet<&'static str>> {
    static ALL: LazyLock<BTreeMap<String, BTreeSet<&str>>> = LazyLock::new(|| {
        let mut all = BTreeMap::<_, BTreeSet<_>>::new();
        for (version, bytes) in RELEASED.into_iter().chain([(VERSION, &CURRENT[..])]) {
            for folder in folders_in(bytes).expect("the archives are our own") {
                all.entry(folder).or_default().insert(version);
            }
        }
        all
    });
    ALL.get(name)
}

fn folders_in(bytes: &[u8]) -> std::io::Result<Vec<String>> {
    let mut folders = Vec::new();
    for entry in tar::Archive::new(GzDecoder::new(bytes)).entries()? {
        let path = entry?.path()?.display().to_string();
        let folder = path.trim_start_matches("./").strip_suffix("/main.tf");
        folders.extend(folder.map(str::to_owned));
    }
    Ok(folders)
}
