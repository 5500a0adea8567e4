//! The installed providers, each behind a script that starts it. Terraform hashes a provider's package
//! at every command, and that of `aws` is over a gigabyte.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::LazyLock;

use super::REPOSITORY;

const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/mirror");

/// Renamed into place, as another run of the tests may be reading it.
pub fn put(path: &Path, text: &str) {
    let partial = format!("{FOLDER}.{}", uuid::Uuid::new_v4());
    std::fs::write(&partial, text).unwrap();
    std::fs::set_permissions(&partial, std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::rename(partial, path).unwrap();
}

fn add_launchers(installed: &Path, mirror: &Path) {
    // Terraform would take the newest version, also one whose pin has gone.
    for old in std::fs::read_dir(mirror).into_iter().flatten().flatten() {
        if !installed.join(old.file_name()).exists() {
            let _ = std::fs::remove_dir_all(old.path());
        }
    }
    for entry in std::fs::read_dir(installed).into_iter().flatten().flatten() {
        let (path, launcher) = (entry.path(), mirror.join(entry.file_name()));
        if path.is_dir() {
            add_launchers(&path, &launcher);
        } else {
            put(&launcher, &format!("#!/bin/sh\nexec {path:?} \"$@\"\n"));
        }
    }
}

/// A configuration for Terraform's command line, with no source but the mirror and `more` folders.
pub fn settings(more: &[&str]) -> String {
    let folders = more.iter().chain([&FOLDER]);
    let mirrors = folders.map(|path| format!("filesystem_mirror {{ path = {path:?} }}\n"));
    format!("provider_installation {{\n{}}}", String::from_iter(mirrors))
}

/// The file of the plain [`settings`].
pub static SETTINGS_FILE: LazyLock<String> = LazyLock::new(|| {
    add_launchers(
        &Path::new(REPOSITORY).join(".tools/plugins"),
        Path::new(FOLDER),
    );
    let file = format!("{FOLDER}.tfrc");
    put(Path::new(&file), &settings(&[]));
    file
});
