//! What follows `--`, sorted by the commands of the tool that take it.

use anyhow::{Result, bail};
use ensured_core::base::words;

const WITH_VALUE: [&str; 5] = ["var", "var-file", "replace", "parallelism", "lock-timeout"];
const FOR_APPLY: [&str; 8] = [
    "var",
    "var-file",
    "parallelism",
    "lock",
    "lock-timeout",
    "no-color",
    "compact-warnings",
    "concise",
];

/// Each as its name and `-NAME[=VALUE]`.
pub struct Arguments(Vec<(String, String)>);

impl Arguments {
    pub fn read(typed: Vec<String>) -> Result<Self> {
        let (mut typed, mut all) = (typed.into_iter(), Vec::new());
        while let Some(word) = typed.next() {
            if word == "--" {
                continue;
            }
            let flag = word.trim_start_matches('-');
            let name = flag.split('=').next().unwrap_or_default();
            match name {
                _ if flag == word => bail!(
                    "`{}` is no flag of `plan`. Each stage is planned anew, in this folder",
                    words::shorten(&word, 80)
                ),
                "auto-approve" | "destroy" if name != flag => bail!("-{name} takes no value here"),
                "tool" | "wait" | "consumer" | "url" | "ca-cert" => {
                    bail!("give --{name} before the arguments for the plan")
                }
                "chdir" => bail!("run this in the configuration's folder, in place of -chdir"),
                "target" | "target-file" | "exclude" | "exclude-file" | "refresh-only" | "out"
                | "json" | "input" | "state" => {
                    bail!("-{name} cannot be combined with stages. Run the tool itself for that")
                }
                _ => {}
            }
            let value = (name == flag && WITH_VALUE.contains(&name))
                .then(|| typed.next())
                .flatten();
            all.push((
                name.to_owned(),
                format!(
                    "-{flag}{}",
                    value.map(|it| format!("={it}")).unwrap_or_default()
                ),
            ));
        }
        Ok(Self(all))
    }

    /// Whether it has this flag, which is then none of the tool's.
    pub fn take(&mut self, name: &str) -> bool {
        self.0.extract_if(.., |it| it.0 == name).count() > 0
    }

    fn only(&self, is_taken: impl Fn(&str) -> bool) -> Vec<String> {
        Vec::from_iter(
            self.0
                .iter()
                .filter(|it| is_taken(&it.0))
                .map(|it| it.1.clone()),
        )
    }

    pub fn for_plan(&self) -> Vec<String> {
        self.only(|_| true)
    }

    /// A saved plan lacks its ephemeral variables.
    pub fn for_apply(&self) -> Vec<String> {
        self.only(|name| FOR_APPLY.contains(&name))
    }

    pub fn variables(&self) -> Vec<String> {
        self.only(|name| name.starts_with("var"))
    }

    /// A later stage would replace it a second time.
    pub fn note_created(&mut self, address: &str) {
        self.0
            .retain(|it| it.1.strip_prefix("-replace=") != Some(address));
    }
}
