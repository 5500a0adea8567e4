//! `ensured provider`: putting this binary where Terraform finds it as a provider.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ensured_provider::AwsIdentity;
use serde_json::{Value, json};

use super::output;
use crate::package::{self, VERSION, binary_name, platform};

#[derive(clap::Subcommand)]
pub enum Provider {
    /// Copy this binary into a plugin folder
    Install {
        /// The default is Terraform's own, which OpenTofu reads too
        #[arg(long)]
        dir: Option<PathBuf>,
        #[command(flatten)]
        source: Source,
    },
    /// Add this binary to the files of a network mirror. Run it once on each platform
    Package {
        /// The folder that a web server will serve
        #[arg(long, default_value = "mirror")]
        dir: PathBuf,
        #[command(flatten)]
        source: Source,
    },
}

#[derive(clap::Args)]
pub struct Source {
    /// The first part of `source` in required_providers
    #[arg(long, default_value = "localhost", value_parser = read_host)]
    host: String,
}

impl Source {
    fn address(&self) -> String {
        format!("{}/ensured/ensured", self.host)
    }
}

/// Terraform looks for it in lower case.
fn read_host(typed: &str) -> Result<String, String> {
    let host = typed.trim().to_lowercase();
    let is_host = host.starts_with(|c: char| c.is_ascii_alphanumeric())
        && host
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c));
    is_host
        .then_some(host)
        .ok_or("must be a host's name alone, such as ensured.example.com".into())
}

fn plugin_folder() -> Result<PathBuf> {
    let own = match cfg!(windows) {
        true => std::env::var_os("APPDATA").map(|data| Path::new(&data).join("terraform.d")),
        false => std::env::home_dir().map(|home| home.join(".terraform.d")),
    };
    Ok(own
        .context("there is no home folder. Give --dir")?
        .join("plugins"))
}

fn make(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// A copy and no link, as lock files pin the bytes.
fn install(dir: &Path, source: &Source) -> Result<()> {
    let folder = dir.join(source.address()).join(VERSION).join(platform());
    make(&folder)?;
    // Renamed into place, as a plan may be running the old one.
    let (partial, target) = (folder.join(".partial"), folder.join(binary_name()));
    fs::copy(std::env::current_exe()?, &partial)
        .and_then(|_| fs::rename(&partial, &target))
        .with_context(|| format!("cannot write {}", target.display()))?;
    output::note(format!("installed {}", target.display()));
    let requirement = format!(
        "terraform {{\n  required_providers {{\n    ensured = {{ source = \"{}\" }}\n  }}\n}}\n",
        source.address()
    );
    output::raw(requirement.as_bytes())
}

/// Sets `list.key` in a JSON file, and keeps the other versions or platforms there.
fn add_to(file: &Path, list: &str, key: &str, value: Value) -> Result<()> {
    let mut whole = json!({list: {}});
    if file.exists() {
        whole = serde_json::from_slice(&fs::read(file)?).unwrap_or_default();
        ensure!(
            whole[list].is_object(),
            "{} is not a mirror's list of {list}",
            file.display()
        );
    }
    whole[list][key] = value;
    Ok(fs::write(file, format!("{whole:#}\n"))?)
}

fn package(dir: &Path, source: &Source) -> Result<()> {
    ensure!(
        !source.host.contains(':'),
        "a network mirror cannot serve a source whose host has a port"
    );
    let (folder, platform) = (dir.join(source.address()), platform());
    make(&folder)?;
    let name = package::file_name();
    package::write(File::create(folder.join(&name))?)?;
    add_to(
        &folder.join(format!("{VERSION}.json")),
        "archives",
        &platform,
        json!({"url": name}),
    )?;
    add_to(&folder.join("index.json"), "versions", VERSION, json!({}))?;
    output::line(format!(
        "packaged {}. Serve {} over HTTPS as a network_mirror",
        folder.join(name).display(),
        dir.display()
    ))
}

pub fn provider(command: Provider) -> Result<()> {
    match command {
        Provider::Install { dir, source } => install(&dir.map_or_else(plugin_folder, Ok)?, &source),
        Provider::Package { dir, source } => package(&dir, &source),
    }
}

pub async fn serve() -> Result<()> {
    #[cfg(feature = "server")]
    let aws: Option<AwsIdentity> = Some(|audience| {
        Box::pin(async move {
            ensured_aws::identity_token(&audience)
                .await
                .map_err(|error| anyhow::anyhow!("{}: {}", error.code, error.message))
        })
    });
    #[cfg(not(feature = "server"))]
    let aws: Option<AwsIdentity> = None;
    ensured_provider::serve(aws).await
}
