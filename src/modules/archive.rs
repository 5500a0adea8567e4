//! The modules as the archives that Terraform downloads.

use std::sync::LazyLock;

use flate2::Compression;
use flate2::write::GzEncoder;

const VERSION: &str = env!("CARGO_PKG_VERSION");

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
