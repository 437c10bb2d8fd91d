//! The values in which a map looks for ids, for the search for other spellings of one.

use anyhow::Result;
use postgres::types::Type;

use super::connection::identifier;
use super::fitting::Fitted;
use super::query::Query;
use super::reads::Read;
use super::session::Session;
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
            let values = format!("SELECT own::text COLLATE \"C\" AS value FROM ({}) AS held (own)", self.values(read)?);
            let sql = format!("SELECT DISTINCT value FROM ({values}) AS texts WHERE {may_hold_id}");
            self.each(map, Query { ids: &ids, ..Query::new(&sql) }, |result| {
                Ok(result.try_get(0).map(&mut *visit)?)
            })?;
        }
        Ok(())
    }

    /// Where an index can step from each value to the next, a subject costs one row and not all of theirs.
    fn values(&self, Read { table, column, number }: &Read) -> Result<String> {
        let (name, parameters) = (identifier(column), [(table as _, Type::TEXT), (number as _, Type::INT2)]);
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
