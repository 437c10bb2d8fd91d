//! The values in which a map looks for ids, for the search for other spellings of one.

use anyhow::Result;
use postgres::types::Type;

use super::bind::Fitted;
use super::connection::identifier;
use super::query::Query;
use super::reads::Read;
use super::session::Session;
use super::syntax::compared_column;
use crate::base::spellings::Spellings;
use crate::base::text::fold;

/// For a longer list, sending every value costs less than searching each for every id.
const MOST_IDS_SOUGHT: usize = 8;

impl Session {
    pub(super) fn each_value_read(&self, map: &Fitted, subjects: &[&str], visit: &mut dyn FnMut(&str)) -> Result<()> {
        let folded = Vec::from_iter(subjects.iter().map(|subject| fold(subject)));
        let ids = Vec::from_iter(folded.iter().map(String::as_str));
        // The server folds only ASCII as we do, so any other text is sent in any case.
        let holds_id = (1..=ids.len()).map(|at| format!(" OR strpos(lower(value), $3[{at}]) > 0"));
        let may_hold_id = match ids.len() {
            ..=MOST_IDS_SOUGHT => format!("octet_length(value) <> length(value){}", String::from_iter(holds_id)),
            _ => "value IS NOT NULL".to_owned(),
        };
        for read in map.reads() {
            if ids.len() <= MOST_IDS_SOUGHT && self.can_leap(map, read)? {
                self.leap_through(read, &Spellings::of(subjects), visit)?;
                continue;
            }
            let values = format!("SELECT own::text COLLATE \"C\" AS value FROM ({}) AS held (own)", self.values(read)?);
            let sql = format!("SELECT DISTINCT value FROM ({values}) AS texts WHERE {may_hold_id}");
            self.each(map, Query { ids: &ids, ..Query::new(&sql) }, |result| {
                Ok(result.try_get(0).map(&mut *visit)?)
            })?;
        }
        Ok(())
    }

    /// Where a column holds whole ids in byte order, all that begin unlike the subjects can be passed over.
    fn can_leap(&self, map: &Fitted, read: &Read) -> Result<bool> {
        let mut readers = map.tables.values().filter(|mapped| mapped.reads.columns.contains(read));
        let holds_whole_ids =
            readers.all(|mapped| mapped.rule.condition.as_deref().and_then(compared_column).is_some());
        let parameters = [(&read.table as _, Type::TEXT), (&read.number as _, Type::INT2)];
        Ok(holds_whole_ids && read.number != 0 && self.db.value(include_str!("is_in_byte_order.sql"), &parameters)?)
    }

    fn leap_through(
        &self,
        Read { table, column, .. }: &Read,
        spellings: &Spellings,
        visit: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let name = identifier(column);
        let mut last = String::new();
        let sql = format!("SELECT {name}::text FROM {table} WHERE {name} > $1 ORDER BY {name} LIMIT 1");
        while let Some(value) = self.db.column::<String>(&sql, &[(&last, Type::TEXT)])?.pop() {
            visit(&value);
            // The place may end in a byte that is above all text.
            let place = spellings.skip_from(value.as_bytes());
            last = match place.strip_suffix(&[u8::MAX]) {
                Some(beginning) => format!("{}{}", String::from_utf8_lossy(beginning), char::MAX).max(value),
                None => value,
            };
        }
        Ok(())
    }

    /// Where an index can step from each value to the next, a subject costs one row and not all of theirs.
    fn values(&self, Read { table, column, number }: &Read) -> Result<String> {
        let name = identifier(column);
        let parameters = [(table as _, Type::TEXT), (number as _, Type::INT2)];
        if *number == 0 || !self.db.value::<bool>(include_str!("is_worth_stepping.sql"), &parameters)? {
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
