//! What the commands print. Other people's text is never allowed to steer the terminal.

use std::io::Write;

use anyhow::Result;
use chrono::{DateTime, Utc};
use comfy_table::{Table, presets};
use serde::Serialize;

use ensured_core::base::warning::Warning;
use ensured_core::base::words::{plain, steers};

pub fn raw(bytes: &[u8]) -> Result<()> {
    Ok(std::io::stdout().write_all(bytes)?)
}

pub fn line(text: impl AsRef<str>) -> Result<()> {
    raw(format!("{}\n", plain(text.as_ref())).as_bytes())
}

/// Text whose line breaks are ours.
pub fn lines(text: impl ToString) -> Result<()> {
    text.to_string().lines().try_for_each(line)
}

/// Progress and warnings, which stay out of what a script reads.
pub fn note(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", plain(text.as_ref()));
}

pub fn warnings(warnings: &[Warning]) {
    warnings
        .iter()
        .for_each(|warning| note(format!("warning: {}: {}", warning.code, warning.message)));
}

/// JSON must escape only some control characters. Escaping the others keeps its meaning.
pub fn json(value: &impl Serialize) -> Result<()> {
    let escape = |c: char| match steers(c) && c != '\n' {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    raw((serde_json::to_string_pretty(value)?
        .chars()
        .map(escape)
        .collect::<String>()
        + "\n")
        .as_bytes())
}

/// Leaves out the columns in which every cell is empty.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    when_empty: &str,
) -> Result<()> {
    let rows: Vec<[String; N]> = rows.into_iter().collect();
    if rows.is_empty() {
        note(when_empty);
        return Ok(());
    }
    let filled: Vec<usize> = (0..N)
        .filter(|&column| rows.iter().any(|row| !row[column].is_empty()))
        .collect();
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(filled.iter().map(|&column| header[column]));
    table.add_rows(
        rows.iter()
            .map(|row| filled.iter().map(|&column| plain(&row[column]))),
    );
    table
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((0, 2)));
    lines(table.trim_fmt())
}

pub fn time(at: DateTime<Utc>) -> String {
    at.format("%Y-%m-%d %H:%M:%SZ").to_string()
}

/// Ends the output of a command that only previews without `--apply`.
pub fn previewed(is_applied: bool, verb: &str) -> Result<()> {
    match is_applied {
        true => Ok(()),
        false => line(format!("Nothing was changed. Add --apply to {verb}.")),
    }
}
