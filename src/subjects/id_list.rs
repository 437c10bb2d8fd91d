//! Lists of ids: one to a line, or one column of a spreadsheet's CSV or TSV.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use crate::base::error::{Failure, Kind};
use crate::base::input::{self, ENCODING_HINT, MIB};
use crate::base::text::{MAX_ID_LENGTH, counted, fold, quoted, quoted_list, unpadded};

const MAX_LIST: usize = 16 * MIB;
const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// First lines that are far more likely a column's name than someone's id.
const HEADINGS: [&str; 9] =
    ["id", "ids", "subject", "subjectid", "userid", "factid", "customerid", "email", "emailaddress"];

pub struct ListedId {
    pub id: String,
    /// `None` for an id from the command line.
    pub line: Option<u64>,
}

struct Row {
    line: u64,
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }
}

pub fn read(path: &Path, column: Option<&str>) -> Result<Vec<ListedId>> {
    let text = input::read_text(path, MAX_LIST)?;
    let listed = || {
        if text.contains('\0') {
            bail!(invalid("this is not a text file".to_owned()).hint(ENCODING_HINT));
        }
        let mut ids = column.map_or_else(|| one_to_a_line(&text), |name| from_column(&text, name))?;
        if let Some(bad) =
            ids.iter().find(|listed| listed.id.contains(char::is_control) || listed.id.chars().count() > MAX_ID_LENGTH)
        {
            let problem = format!(
                "line {}: an id holds a line break, or is longer than {MAX_ID_LENGTH} characters",
                bad.line.unwrap_or_default()
            );
            bail!(invalid(problem).hint("look for a quote that is not closed"));
        }
        let mut seen = HashSet::new();
        ids.retain(|listed| seen.insert(listed.id.clone()));
        Ok(ids)
    };
    listed().map_err(|error| error.context(input::name(path)))
}

fn invalid(problem: String) -> Failure {
    Kind::InvalidInput.because(problem).field("from_file")
}

/// The rows that are not blank.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let rows = reader.into_records().flatten().map(|record| {
        // A record's position is that of the empty lines before it.
        let (line, byte) = record.position().map_or((1, 0), |position| (position.line(), position.byte() as usize));
        let empty_lines = text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
        Row {
            line: line + empty_lines as u64,
            cells: record.iter().map(|cell| unquoted(unpadded(cell)).to_owned()).collect(),
        }
    });
    rows.filter(|row| row.filled().next().is_some())
}

/// The CSV reader keeps the quotes of a cell that is padded outside them.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, unpadded)
}

fn one_to_a_line(text: &str) -> Result<Vec<ListedId>> {
    let needs_column = |what: &str, row: &Row| {
        invalid(format!("line {} is {what}: {}", row.line, quoted_list(row.filled())))
            .field("column")
            .hint("name the column of ids with --column; put quotes around an id that holds a comma")
    };
    // Splitting by a separator that the file does not use would take a whole row for an id.
    let table_row =
        SEPARATORS.iter().filter_map(|&separator| rows(text, separator).find(|row| row.filled().count() > 1));
    if let Some(row) = table_row.min_by_key(|row| (row.line, usize::MAX - row.filled().count())) {
        bail!(needs_column("a row of a table, with these columns", &row));
    }
    let separator =
        SEPARATORS.into_iter().max_by_key(|&separator| rows(text, separator).filter(|row| row.cells.len() > 1).count());
    let rows: Vec<_> = rows(text, separator.unwrap_or(b',')).collect();
    let is_heading = |cell: &String| HEADINGS.contains(&&*fold(cell).replace(['_', '-', ' '], ""));
    if let Some(row) = rows.iter().find(|row| row.filled().any(is_heading)) {
        bail!(needs_column("the heading of a column", row));
    }
    Ok(rows.iter().flat_map(|row| row.filled().map(|id| ListedId { id: id.clone(), line: Some(row.line) })).collect())
}

fn from_column(text: &str, name: &str) -> Result<Vec<ListedId>> {
    let is_name = |cell: &String| fold(cell) == fold(name);
    // Whatever stands above the header is a title. The right separator gives the widest header.
    let headers = SEPARATORS.iter().rev().filter_map(|&separator| {
        let header = rows(text, separator)
            .filter(|row| row.cells.iter().any(is_name))
            .min_by_key(|row| usize::MAX - row.filled().count())?;
        Some((separator, header))
    });
    let Some((separator, header)) = headers.max_by_key(|(_, header)| header.cells.len()) else {
        let widest = SEPARATORS
            .iter()
            .flat_map(|&separator| rows(text, separator).take(20))
            .min_by_key(|row| usize::MAX - row.filled().count());
        let found = widest
            .map_or("the file is empty".to_owned(), |row| format!("the columns are {}", quoted_list(row.filled())));
        bail!(invalid(format!("there is no column {}; {found}", quoted(name))).field("column"));
    };
    let positions: Vec<_> = (0..header.cells.len()).filter(|&position| is_name(&header.cells[position])).collect();
    let [position] = positions[..] else {
        bail!(invalid(format!("line {}: two columns are named {}", header.line, quoted(name))).field("column"))
    };

    let mut ids = Vec::new();
    for row in rows(text, separator).filter(|row| row.line > header.line && row.cells != header.cells) {
        // With a cell too many or too few, the one under the heading may be another column's.
        if row.cells.len() < header.filled().count()
            || row.cells.iter().skip(header.cells.len()).any(|cell| !cell.is_empty())
        {
            let cells = counted(row.cells.len() as u64, "cell");
            let problem = format!("line {} has {cells}, and the header has {}", row.line, header.cells.len());
            bail!(invalid(problem).hint("mend or remove that line"));
        }
        match row.cells.get(position).filter(|id| !id.is_empty()) {
            Some(id) => ids.push(ListedId { id: id.clone(), line: Some(row.line) }),
            None => bail!(
                invalid(format!("line {} has nothing under {}", row.line, quoted(name)))
                    .hint("fill in or remove that line")
            ),
        }
    }
    Ok(ids)
}
