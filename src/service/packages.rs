//! The provider's packages: this binary's own, and those in the folder of release builds.

use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use ensured_core::base::error::{Code, Result};
use futures_util::{Stream, StreamExt};
use pgp::composed::{DetachedSignature, KeyType, SecretKeyParamsBuilder};
use pgp::crypto::hash::HashAlgorithm;
use pgp::ser::Serialize;
use pgp::types::{KeyDetails, Password};
use rand_core::OsRng;
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;

use super::Service;
use crate::package::{self, PREFIX, VERSION};
use crate::store::{Package, Signed};

/// A package is whole in memory while it is stored.
static STOCKING: Mutex<()> = Mutex::const_new(());

/// The version, the system and the architecture in a package's name. `None` for a later version than
/// the service's, which the tools would prefer and which need not work with it.
fn read_name(file: &str) -> Option<[&str; 3]> {
    let named = file
        .strip_prefix(PREFIX)?
        .strip_prefix('_')?
        .strip_suffix(".zip")?;
    let parts: [&str; 3] = Vec::from_iter(named.split('_')).try_into().ok()?;
    let numbers = |version: &str| -> Option<Vec<u32>> {
        version.split('.').map(|it| it.parse().ok()).collect()
    };
    (parts[0] == VERSION || numbers(parts[0])? < numbers(VERSION)?).then_some(parts)
}

/// A file that is still being copied must not be served for ever.
fn read_whole(path: PathBuf) -> anyhow::Result<Vec<u8>> {
    let bytes = std::fs::read(path)?;
    let mut archive = zip::ZipArchive::new(Cursor::new(&bytes))?;
    let binary = archive
        .file_names()
        .position(|name| name.starts_with(PREFIX));
    let mut binary = archive.by_index(binary.context("it holds no provider")?)?;
    std::io::copy(&mut binary, &mut std::io::sink())?;
    drop(binary);
    Ok(bytes)
}

/// The tools take the key from the same answer as the signature. So each list gets a key of its own, and no secret is kept.
fn sign(sums: String) -> anyhow::Result<Signed> {
    let key = SecretKeyParamsBuilder::default()
        .key_type(KeyType::Ed25519Legacy)
        .can_certify(true)
        .can_sign(true)
        .primary_user_id("ensured".into())
        .build()?
        .generate(OsRng)?;
    let (signer, password) = (&key.primary_key, Password::empty());
    let signature = DetachedSignature::sign_binary_data(
        OsRng,
        signer,
        &password,
        HashAlgorithm::Sha256,
        sums.as_bytes(),
    )?;
    Ok(Signed {
        id: hex::encode(Sha256::digest(&sums)),
        sums,
        signature: signature.to_bytes()?,
        key_id: hex::encode_upper(signer.legacy_key_id()),
        public_key: key.to_public_key().to_armored_string(Default::default())?,
    })
}

impl Service {
    /// First stores those that are new, even if the caller gives up meanwhile.
    pub async fn packages(self: &Arc<Self>) -> Result<Vec<Package>> {
        self.detached(|service| async move {
            let _turn = STOCKING.lock().await;
            let stored = service.store.packages().await?;
            let mut new = service.release_builds();
            // A release build comes first, as it needs no system library.
            if new.iter().all(|(file, _)| *file != package::file_name()) {
                new.push((package::file_name(), None));
            }
            new.retain(|(file, _)| stored.iter().all(|it| it.file != *file));
            if new.is_empty() {
                return Ok(stored);
            }
            for (file, path) in new {
                service.stock(&file, path).await?;
            }
            Ok(service.store.packages().await?)
        })
        .await
    }

    fn release_builds(&self) -> Vec<(String, Option<PathBuf>)> {
        let entries = self
            .settings
            .provider_dir
            .iter()
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten();
        let named =
            entries.filter_map(|it| Some((it.file_name().into_string().ok()?, Some(it.path()))));
        named.collect()
    }

    /// Without a path, it is this binary.
    async fn stock(&self, file: &str, path: Option<PathBuf>) -> Result<()> {
        let Some(named) = read_name(file) else {
            return Ok(());
        };
        let reading = tokio::task::spawn_blocking(|| {
            let bytes = match path {
                Some(path) => read_whole(path)?,
                None => package::write(Cursor::new(Vec::new()))?.into_inner(),
            };
            anyhow::Ok((hex::encode(Sha256::digest(&bytes)), bytes))
        });
        match reading.await.unwrap_or_else(|error| Err(error.into())) {
            Ok((sha256, bytes)) => self.store.add_package(file, named, &sha256, &bytes).await?,
            Err(error) => tracing::warn!(file, %error, "cannot serve this package of the provider"),
        }
        Ok(())
    }

    pub async fn package(self: &Arc<Self>, version: &str, os: &str, arch: &str) -> Result<Package> {
        let mut all = self.packages().await?.into_iter();
        let found = all.find(|it| [&it.version, &it.os, &it.arch] == [version, os, arch]);
        found.ok_or_else(|| {
            Code::NotFound.because("There is no such build. Put the release's packages into the service's ENSURED_PROVIDER_DIR.")
        })
    }

    pub fn bytes_of(
        self: &Arc<Self>,
        package: Package,
    ) -> impl Stream<Item = Result<Vec<u8>>> + use<> {
        let service = self.clone();
        futures_util::stream::iter(0..package.pieces).then(move |number| {
            let (service, file) = (service.clone(), package.file.clone());
            async move { Ok(service.store.piece(&file, number).await?) }
        })
    }

    pub async fn signed_sums(&self, version: &str) -> Result<Signed> {
        let all = self.store.packages().await?;
        let own = all.iter().filter(|it| it.version == version);
        let sums = String::from_iter(own.map(|it| format!("{}  {}\n", it.sha256, it.file)));
        if let Some(signed) = self.store.signed(&Sha256::digest(&sums)).await? {
            return Ok(signed);
        }
        let signed =
            sign(sums).map_err(|error| Code::Internal.because(format!("Cannot sign: {error}")))?;
        self.store.add_signed(&signed).await?;
        // Another replica may have been first.
        self.signed_by_id(&signed.id).await
    }

    pub async fn signed_by_id(&self, id: &str) -> Result<Signed> {
        let signed = self
            .store
            .signed(&hex::decode(id).unwrap_or_default())
            .await?;
        signed.ok_or_else(|| Code::NotFound.because("There is no such list of packages."))
    }
}
