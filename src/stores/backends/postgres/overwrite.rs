//! Overwrites the columns that a map's `keep` names, in rows that stay.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::catalog::{Oid, Relation};
use super::ctids::{Ctids, among};
use super::database::PostgresDatabase;
use crate::base::sql::{column_list, identifier, string_literal};
use crate::base::text::quoted;
use crate::stores::api::Overwrite;
use crate::stores::map::keep::{self, Keep};

/// Where an overwritten row was stored, and where it is now. The two differ if its partition key was overwritten.
pub struct Updated {
    pub from: Oid,
    pub to: Oid,
}

/// A condition that is true of a row that holds all the constants.
pub fn holds_constants(table: &Relation, keep: &Keep) -> String {
    let holds = |(name, constant): (&String, &Value)| {
        let column = identifier(name);
        match table.column(name).map(|column| &*column.type_name) {
            _ if constant.is_null() => format!(" AND {column} IS NULL"),
            // These types have no equality.
            Some("json" | "xml" | "point") => format!(" AND {column}::text IS NOT DISTINCT FROM {}", literal(constant)),
            _ => format!(" AND {column} IS NOT DISTINCT FROM {}", literal(constant)),
        }
    };
    format!("(true{})", String::from_iter(keep.set.iter().map(holds)))
}

/// Conditions are assembled as text, so a constant cannot be bound. The server converts it to the column's type.
fn literal(constant: &Value) -> String {
    keep::text_of(constant).map_or("NULL".to_owned(), |text| string_literal(&text))
}

impl PostgresDatabase {
    /// A trigger may change a row on its way, so each row is compared with what it was.
    pub fn overwrite(&self, Overwrite { table, keep, rows }: &Overwrite) -> Result<Vec<Updated>> {
        let table = self.relations.by_full_name(table);
        let cannot = || format!("cannot overwrite the kept rows of {}", quoted(&table.name));
        let assign = |(column, constant): (&String, &Value)| format!("{} = {}", identifier(column), literal(constant));
        let unchanged = table.columns.iter().filter(|column| {
            // Many applications have a trigger note when a row last changed, or index its words.
            let is_kept_up_to_date = column.type_name.starts_with("timestamp") || column.type_name == "tsvector";
            !keep.set.contains_key(&column.name) && !column.is_generated && !is_kept_up_to_date
        });
        let rest = format!("ROW({})::text", column_list("own", &Vec::from_iter(unchanged.map(|own| own.name.clone()))));
        let sql = format!(
            r#"WITH was AS (SELECT own.tableoid AS "its table", own.ctid AS "its place", {rest} AS "its rest"
                            FROM {name} AS own WHERE {}),
                    done AS (UPDATE {name} AS own SET {} FROM was
                             WHERE (own.tableoid, own.ctid) = ("its table", "its place")
                             RETURNING "its table", own.tableoid AS "its new table",
                                       {} AND {rest} = "its rest" AS is_right)
               SELECT ARRAY["its table", "its new table"] FROM done WHERE is_right"#,
            among("own"),
            Vec::from_iter(keep.set.iter().map(assign)).join(", "),
            holds_constants(table, keep),
            name = table.only()
        );
        let ctids = Ctids::from_iter(rows);
        let updated = self.with_constraints_checked(|| self.db.column::<Vec<Oid>>(&sql, &ctids.parameters()));
        let updated = updated.with_context(cannot)?;
        ensure!(updated.len() == rows.len(), "{}: a trigger kept the old values, or changed another column", cannot());
        Ok(updated.iter().map(|tables| Updated { from: tables[0], to: tables[1] }).collect())
    }
}
