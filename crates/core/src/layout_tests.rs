//! Holds the folders to their order, which the compiler does not.

use std::fs;
use std::path::{Path, PathBuf};

const LEVELS: [(&str, u8); 8] = [
    ("base", 1),
    ("policy", 2),
    ("model", 3),
    ("records", 4),
    ("rules", 5),
    ("kinds", 6),
    ("procedures", 6),
    ("report", 6),
];

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|it| sources(it.unwrap().path())).collect(),
        Err(_) if path.to_string_lossy().ends_with("tests.rs") => Vec::new(),
        Err(_) => vec![path],
    }
}

#[test]
fn each_folder_uses_only_those_of_a_lower_level() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (folder, level) in LEVELS {
        let files = sources(root.join(folder));
        assert!(files.len() > 1, "there is no folder {folder}");
        for file in files {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for (other, _) in LEVELS.iter().filter(|it| it.0 != folder && it.1 >= level) {
                let is_used = code.contains(&format!("crate::{other}"));
                assert!(!is_used, "{} uses `{other}`", file.display());
            }
        }
    }
}
