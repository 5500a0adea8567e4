//! The manual's reference pages, written from the descriptions that the code itself goes by.

mod codes;
mod commands;
mod kinds;

/// Each file of `docs/reference`, with its text.
pub fn pages() -> Vec<(&'static str, String)> {
    let notice = "<!-- Generated from the code and `templates/reference` by `RECORD=1 scripts/test committed_reference`. -->";
    let all = [
        ("kinds.md", kinds::page()),
        ("settings.md", commands::settings()),
        ("commands.md", commands::page()),
        ("errors.md", codes::errors()),
        ("warnings.md", codes::warnings()),
        ("findings.md", codes::findings()),
    ];
    all.into_iter()
        .map(|(name, text)| (name, format!("{notice}\n\n{}\n", text.trim_end())))
        .collect()
}

/// Empty if there is no row.
fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!(
            "| {} |\n",
            cells
                .map(|cell| cell.replace('|', "\\|").replace('\n', " "))
                .join(" | ")
        )
    };
    match String::from_iter(rows.into_iter().map(line)).as_str() {
        "" => String::new(),
        rows => format!(
            "| {} |\n|{}\n{rows}\n",
            header.join(" | "),
            "---|".repeat(N)
        ),
    }
}

fn code(text: impl std::fmt::Display) -> String {
    format!("`{text}`")
}
