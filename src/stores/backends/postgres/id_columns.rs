//! Lists the values of a column that may be another spelling of an id, without sending all the others.

use anyhow::Result;
use postgres::types::Type;

use super::database::Map;
use super::database::PostgresDatabase;
use super::map_query::MapQuery;
use crate::base::sql::identifier;
use crate::stores::sql::ColumnRef;

use crate::base::spellings::Spellings;
use crate::base::text::fold;

/// For a longer list, sending every value costs less than searching each for every id.
const MOST_IDS_SOUGHT: usize = 8;

impl PostgresDatabase {
    pub fn each_value_like(
        &self,
        map: &Map,
        column: &ColumnRef,
        subjects: &[&str],
        visit: &mut dyn FnMut(String),
    ) -> Result<()> {
        if subjects.len() <= MOST_IDS_SOUGHT && self.can_skip(map, column)? {
            return self.skip_through(column, &Spellings::of(subjects), visit);
        }
        let folded = Vec::from_iter(subjects.iter().map(|subject| fold(subject)));
        let ids = Vec::from_iter(folded.iter().map(String::as_str));
        // The server lowers only ASCII in the same way as `fold`, so every value with other characters is sent.
        let holds_id = (1..=ids.len()).map(|at| format!(" OR strpos(lower(value), $3[{at}]) > 0"));
        let may_hold_id = match ids.len() {
            ..=MOST_IDS_SOUGHT => format!("octet_length(value) <> length(value){}", String::from_iter(holds_id)),
            _ => "value IS NOT NULL".to_owned(),
        };
        let values =
            format!("SELECT own::text COLLATE \"C\" AS value FROM ({}) AS held (own)", self.values_query(column)?);
        let sql = format!("SELECT DISTINCT value FROM ({values}) AS texts WHERE {may_hold_id}");
        self.each(map, MapQuery { ids: &ids, ..MapQuery::new(&sql) }, |result| {
            Ok(result.try_get(0).map(&mut *visit)?)
        })
    }

    /// Whether the column holds whole ids and has an index in byte order. Then every range of values that begins
    /// unlike the subjects can be skipped.
    fn can_skip(&self, map: &Map, column: &ColumnRef) -> Result<bool> {
        let mut readers = map.tables.values().filter(|mapped| mapped.reads.columns.contains(column));
        Ok(readers.all(|mapped| mapped.conditions.is_plain)
            && self.ask_about(column, include_str!("is_in_byte_order.sql"))?)
    }

    /// Runs a yes-or-no query about a table's column. The answer is no for a lookup's column.
    fn ask_about(&self, column: &ColumnRef, sql: &str) -> Result<bool> {
        let Some(number) = self.relations.column_number(column) else { return Ok(false) };
        self.db.value(sql, &[(&column.table, Type::TEXT), (&number, Type::INT2)])
    }

    fn skip_through(
        &self,
        ColumnRef { table, column }: &ColumnRef,
        spellings: &Spellings,
        visit: &mut dyn FnMut(String),
    ) -> Result<()> {
        let name = identifier(column);
        let mut last = String::new();
        let sql = format!("SELECT {name}::text FROM {table} WHERE {name} > $1 ORDER BY {name} LIMIT 1");
        while let Some(value) = self.db.column::<String>(&sql, &[(&last, Type::TEXT)])?.pop() {
            visit(value.clone());
            // The next position to look at may end in the byte 0xFF, which no text can hold.
            let place = spellings.skip_from(value.as_bytes());
            last = match place.strip_suffix(&[u8::MAX]) {
                Some(beginning) => format!("{}{}", String::from_utf8_lossy(beginning), char::MAX).max(value),
                None => value,
            };
        }
        Ok(())
    }

    /// A query for the column's values. If an index can step from each value to the next, it reads one row for each
    /// subject and not all of their rows.
    fn values_query(&self, column: &ColumnRef) -> Result<String> {
        let table = &column.table;
        let name = identifier(&column.column);
        if !self.ask_about(column, include_str!("is_worth_stepping.sql"))? {
            return Ok(format!("SELECT {name} FROM {table}"));
        }
        let least =
            |condition: &str| format!("(SELECT {name} FROM {table} WHERE {name} {condition} ORDER BY 1 LIMIT 1)");
        Ok(format!(
            r#"WITH RECURSIVE "the steps" ("the last") AS (
                   {} UNION ALL SELECT {} FROM "the steps" WHERE "the last" IS NOT NULL)
               TABLE "the steps""#,
            least("IS NOT NULL"),
            least(r#"> "the last""#)
        ))
    }
}
