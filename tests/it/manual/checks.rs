//! What holds of every page. Each check is also shown a page that was broken on purpose, and must find it.

use std::collections::BTreeMap;

use super::*;

/// Each page's text, by its path from the repository's root.
type Manual = BTreeMap<String, String>;
type Check = fn(&Manual) -> Vec<String>;

fn manual() -> Manual {
    let page = |path: &PathBuf| {
        (
            path.strip_prefix(REPOSITORY).unwrap().display().to_string(),
            read(path),
        )
    };
    pages().iter().map(page).collect()
}

/// `check` must pass, and must fail once `right` is replaced by `wrong` in `page`.
#[track_caller]
fn holds(check: Check, breaks: &[(&str, &str, &str)]) {
    assert_eq!(check(&manual()), NONE);
    for (page, right, wrong) in breaks {
        let mut broken = manual();
        broken.insert(page.to_string(), read(page).replace(right, wrong));
        assert_ne!(check(&broken), NONE, "{page} passes with `{wrong}`");
    }
}

#[test]
fn the_committed_reference_is_what_the_code_says() {
    if is_recording() {
        for (name, text) in ensured::reference::pages() {
            std::fs::write(format!("{REPOSITORY}/docs/reference/{name}"), text).unwrap();
        }
    }
    let outdated: Check = |manual| {
        let stale = ensured::reference::pages()
            .into_iter()
            .filter(|(name, text)| manual.get(&format!("docs/reference/{name}")) != Some(text));
        stale
            .map(|(name, _)| format!("{name}: run RECORD=1 scripts/test committed_reference"))
            .collect()
    };
    holds(
        outdated,
        &[
            ("docs/reference/kinds.md", "cannot change", "can change"),
            ("docs/reference/settings.md", "`7d`", "`9d`"),
            ("docs/reference/commands.md", "--strict", "--stern"),
            ("docs/reference/errors.md", "424", "502"),
            ("docs/reference/warnings.md", "role_gap", "gap"),
            ("docs/reference/findings.md", "unchecked", "checked"),
        ],
    );
}

fn anchor(heading: &str) -> String {
    let words = heading
        .trim_start_matches(['#', ' '])
        .to_lowercase()
        .replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

/// Each link within the repository: its page, the file that it leads to, and the anchor.
fn links(manual: &Manual) -> Vec<(&str, String, String)> {
    let root = url::Url::parse("file:///").unwrap();
    let all = manual.iter().flat_map(|(page, text)| {
        between(text, "](", ")")
            .into_iter()
            .map(move |link| (page, link))
    });
    let targets =
        all.map(|(page, link)| (page.as_str(), root.join(page).unwrap().join(link).unwrap()));
    let own = targets.filter(|(_, target)| target.scheme() == "file");
    own.map(|(page, target)| {
        (
            page,
            target.path()[1..].to_owned(),
            target.fragment().unwrap_or_default().to_owned(),
        )
    })
    .collect()
}

#[test]
fn every_link_leads_somewhere() {
    let dead: Check = |manual| {
        let leads = |file: &String, wanted: &str| match manual.get(file) {
            Some(text) => {
                wanted.is_empty()
                    || text
                        .lines()
                        .any(|line| line.starts_with('#') && anchor(line) == wanted)
            }
            None => wanted.is_empty() && Path::new(REPOSITORY).join(file).exists(),
        };
        let dead = links(manual)
            .into_iter()
            .filter(|(_, file, wanted)| !leads(file, wanted));
        dead.map(|(page, file, wanted)| format!("{page}: {file}#{wanted}"))
            .collect()
    };
    holds(
        dead,
        &[
            ("README.md", "docs/report.png", "docs/none.png"),
            ("docs/sharing.md", "## Leaving", "## Going"),
            ("docs/reference/kinds.md", "## `kms_key`", "## Keys"),
        ],
    );
}

#[test]
fn the_readme_lists_every_page() {
    let unlisted: Check = |manual| {
        let listed = Vec::from_iter(
            links(manual)
                .into_iter()
                .filter(|link| link.0 == "README.md")
                .map(|link| link.1),
        );
        manual
            .keys()
            .filter(|page| *page != "README.md" && !listed.contains(page))
            .cloned()
            .collect()
    };
    holds(
        unlisted,
        &[("README.md", "docs/glossary.md", "docs/api.md")],
    );
}

#[test]
fn every_route_is_on_the_api_page() {
    let missing: Check = |manual| {
        let document: Value = read("openapi/openapi.json").parse().unwrap();
        let paths = document["paths"].as_object().unwrap().keys();
        paths
            .filter(|path| !manual["docs/api.md"].contains(&format!("{path}`")))
            .cloned()
            .collect()
    };
    holds(
        missing,
        &[
            ("docs/api.md", "/v1/tokens`", "/v1/keys`"),
            ("docs/api.md", "/v1/prune", "/v1/trim"),
        ],
    );
}

/// Each `ensured …` in a line of shell or between backticks, as its words.
fn commands(text: &str) -> Vec<Vec<&str>> {
    let scripts = between(text, "```sh\n", "```")
        .into_iter()
        .flat_map(str::lines);
    let calls = scripts.flat_map(|line| line.split(" #").next().unwrap().split(['|', '(', '&']));
    let all = calls
        .chain(text.split('`'))
        .filter_map(|call| call.trim_start_matches(' ').strip_prefix("ensured "));
    all.map(|call| call.lines().next().unwrap().split([' ', ')']).collect())
        .collect()
}

#[test]
fn every_command_and_flag_that_a_page_names_exists() {
    let unknown: Check = |manual| {
        let reference = &manual["docs/reference/commands.md"];
        let sections = Vec::from_iter(reference.split("\n## ensured "));
        let exists = |words: &[&str]| {
            let is_its = |section: &&str| {
                words.starts_with(&Vec::from_iter(section.lines().next().unwrap().split(' ')))
            };
            let own = Vec::from_iter(sections.iter().copied().filter(is_its)).concat();
            let known = [
                &own,
                sections[0],
                &manual["docs/reference/settings.md"],
                "`--help`",
            ]
            .concat();
            // What follows `--` is another program's.
            let ours = words.iter().take_while(|word| **word != "--");
            let mut flags = ours.filter(|word| word.starts_with("--"));
            !own.is_empty()
                && flags.all(|flag| {
                    known.contains(&format!("`{flag} ")) || known.contains(&format!("`{flag}`"))
                })
        };
        let all = manual
            .iter()
            .flat_map(|(page, text)| commands(text).into_iter().map(move |words| (page, words)));
        all.filter(|(_, words)| !exists(words))
            .map(|(page, words)| format!("{page}: {}", words.join(" ")))
            .collect()
    };
    holds(
        unknown,
        &[
            ("docs/teams.md", "--unseen-for 14d", "--unseen 14d"),
            ("docs/operations.md", "`ensured audit`", "`ensured verify`"),
        ],
    );
}

#[test]
fn every_variable_that_a_page_names_is_read_somewhere() {
    let unknown: Check = |manual| {
        let mut grep = command("grep");
        grep.args([
            "-rhoE",
            "ENSURED_[A-Z_]+",
            "src",
            "crates",
            "templates",
            "docker-compose.yml",
        ])
        .current_dir(REPOSITORY);
        let known = String::from_utf8(grep.output().unwrap().stdout).unwrap();
        let words = manual
            .values()
            .flat_map(|text| text.split(|c: char| !c.is_ascii_uppercase() && c != '_'));
        let is_unknown =
            |word: &&str| word.starts_with("ENSURED_") && !known.lines().any(|name| name == *word);
        words.filter(is_unknown).map(str::to_owned).collect()
    };
    holds(
        unknown,
        &[(
            "docs/operations.md",
            "ENSURED_GRACE",
            "ENSURED_GRACE_PERIOD",
        )],
    );
}
