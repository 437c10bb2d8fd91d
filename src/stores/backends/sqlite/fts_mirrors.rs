//! Full-text indexes whose rows a trigger deletes with those of a covered table. A `REPLACE` fires no
//! such trigger, and the index may have other sources, so each of its rows must be accounted for.

use anyhow::Result;

use super::database::SqliteDatabase;
use super::table::FileTable;
use super::triggers::writes;

use crate::base::sql::Token;
use crate::sqlite_file::{Query, identifier};
use crate::stores::sql::Base;

impl SqliteDatabase {
    /// A condition on the index, for the rows that go when a covered row does. `None` if no trigger says so plainly.
    pub fn mirrored_rows(&self, index: &FileTable) -> Option<String> {
        if !index.is_full_text() {
            return None;
        }
        let mut conditions = Vec::new();
        for source in self.tables.values().filter(|table| self.maps.is_covered(&table.name)) {
            let triggers = writes(source).filter(|write| *write.table == *index.name);
            for trigger in triggers.filter_map(|write| write.trigger.as_deref()) {
                let sql = "SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND name = ?1 AND tbl_name = ?2 COLLATE NOCASE";
                let definition: Option<String> = self.db.row(sql, [trigger, &source.name], |row| row.get(0)).ok()?;
                let Some(pairs) = definition.as_deref().and_then(|sql| equalities(sql, &index.name)) else { continue };
                let (columns, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
                let columns = columns.join(", ");
                let values = values.join(", ");
                conditions.push(format!("({columns}) IN (SELECT {values} FROM {} AS old)", source.sql_name()));
            }
        }
        (!conditions.is_empty()).then(|| conditions.join(" OR "))
    }

    /// Counts the rows of the index that go with no covered row.
    pub fn count_unmirrored(&self, index: &FileTable) -> Result<u64> {
        // The scrub itself checks an index with external content against its table.
        if index.has_external_content() {
            return Ok(0);
        }
        let Some(mirrored) = self.mirrored_rows(index) else { return Ok(0) };
        let sql = format!("SELECT count(*) - total({mirrored}) FROM {}", identifier(&index.name));
        Ok(self.timed(|| self.db.query_row(&sql, [], |row| row.get::<_, f64>(0)))? as u64)
    }
}

/// The index's columns by which a trigger finds the rows to delete, each with the value that it must have.
fn equalities<'a>(trigger: &'a str, index: &str) -> Option<Vec<(&'a str, &'a str)>> {
    let is_index = |name: &Token| name.text.trim_matches(['"', '`', '\'']).eq_ignore_ascii_case(index);
    let text = |run: &[Token]| Some(&trigger[run.first()?.at..run.last()?.end()]);
    SqliteDatabase::DIALECT.tokens(trigger).split(|token| token.is(";") || token.is("BEGIN")).find_map(|statement| {
        match statement {
            [delete, _, name, keyword, condition @ ..]
                if delete.is("DELETE") && is_index(name) && keyword.is("WHERE") =>
            {
                let equality = |run: &[Token<'a>]| match run {
                    [column, equals, value @ ..] if column.is_word && equals.is("=") && is_plain(value) => {
                        Some((column.text, text(value)?))
                    }
                    _ => None,
                };
                condition.split(|token| token.is("AND")).map(equality).collect()
            }
            // An index without text takes `INSERT INTO it (it, rowid, ...) VALUES ('delete', old.id, ...)`.
            [insert, _, name, _, _, _, rowid, rest @ ..]
                if insert.is("INSERT") && is_index(name) && rowid.is("rowid") =>
            {
                let value = rest.split(|token| token.is("'delete'")).nth(1)?.get(1..4)?;
                is_plain(value).then_some(vec![(rowid.text, text(value)?)])
            }
            _ => None,
        }
    })
}

/// A constant, or a column of the deleted row.
fn is_plain(value: &[Token]) -> bool {
    match value {
        [constant] => !constant.is_word,
        [old, dot, _] => old.is("old") && dot.is("."),
        _ => false,
    }
}
