//! Renders the report as an HTML page.

use std::io::Write;

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;
use tempfile::NamedTempFile;

use super::{Report, figures};
use crate::base::new_file::NewFile;
use crate::ops::pages;

/// Writes the page to a temporary file, which the caller passes to `NewFile::keep` once the report is complete.
pub fn write_temporary(report: &Report, file: &NewFile) -> Result<NamedTempFile> {
    let html = pages::templates()?.get_template("report.html")?.render(context! {
        report => Serde(report),
        figures => Serde(report.figures()),
        median => figures::days(report.total.median_days),
        period => format!("Requests received {}", report.period),
        today => report.created_at.day(),
    })?;
    file.write_temporary(|draft| draft.write_all(html.as_bytes()))
}
