//! This binary as a provider's package.

use std::fs::File;
use std::io::{Seek, Write};

use anyhow::Result;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const PREFIX: &str = "terraform-provider-ensured";

/// As Go names it.
pub fn platform() -> String {
    let os = std::env::consts::OS.replace("macos", "darwin");
    let arch = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{os}_{arch}")
}

pub fn binary_name() -> String {
    format!("{PREFIX}_v{VERSION}{}", std::env::consts::EXE_SUFFIX)
}

pub fn file_name() -> String {
    format!("{PREFIX}_{VERSION}_{}.zip", platform())
}

pub fn write<W: Write + Seek>(to: W) -> Result<W> {
    // An upgrade may have put another version at the path that this one was started from.
    let own = match cfg!(target_os = "linux") {
        true => "/proc/self/exe".into(),
        false => std::env::current_exe()?,
    };
    // The first `terraform init` waits for this, and gives up after ten seconds.
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    let mut archive = zip::ZipWriter::new(to);
    archive.start_file(binary_name(), options.unix_permissions(0o755))?;
    std::io::copy(&mut File::open(own)?, &mut archive)?;
    Ok(archive.finish()?)
}
