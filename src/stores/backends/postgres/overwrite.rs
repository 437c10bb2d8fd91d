//! Overwrites the columns that a map's `keep` names, in rows that stay.

use anyhow::{Context, Result, ensure};
use postgres::types::Type;
use serde_json::Value;

use super::catalog::{Column, Oid, Relation};
use super::ctids::{Ctids, among};
use super::database::PostgresDatabase;
use super::id_types;
use crate::base::sql::{column_list, identifier, string_literal};
use crate::base::text::quoted;
use crate::stores::api::Overwrite;
use crate::stores::map::keep::{self, Keep, NewValue, Placeholder};

/// These names are unlike any column's.
const ID: &str = r#""the subject""#;
const ITEM: &str = r#""its item""#;

/// Where an overwritten row was stored, and where it is now. The two differ if its partition key was overwritten.
pub struct Updated {
    pub from: Oid,
    pub to: Oid,
}

/// A condition that is true of a row that the `keep` need not change. `subjects` is the parameter for its ids.
pub fn is_overwritten(table: &Relation, keep: &Keep, subjects: &str) -> String {
    let holds = |(column, value): (&Column, &NewValue)| {
        let name = identifier(&column.name);
        match value {
            NewValue::Constant(Value::Null) => format!(" AND {name} IS NULL"),
            // These types have no equality.
            NewValue::Constant(constant) if ["json", "xml", "point"].contains(&&*column.type_name) => {
                format!(" AND {name}::text IS NOT DISTINCT FROM {}", literal(constant))
            }
            NewValue::Constant(constant) => format!(" AND {name} IS NOT DISTINCT FROM {}", literal(constant)),
            NewValue::Placeholder(placeholder) => format!(" AND {}", placeholder.sql_matches(&name)),
            NewValue::WithoutSubject => format!(" AND NOT {}", has_ids(column, subjects)),
        }
    };
    format!("(true{})", String::from_iter(new_values(table, keep).map(holds)))
}

pub fn new_values<'a>(table: &'a Relation, keep: &'a Keep) -> impl Iterator<Item = (&'a Column, &'a NewValue)> {
    keep.set.iter().filter_map(|(name, value)| Some((table.column(name)?, value)))
}

fn assignment((column, value): (&Column, &NewValue), subjects: &str) -> String {
    let value = match value {
        NewValue::Constant(constant) => literal(constant),
        NewValue::Placeholder(placeholder) => {
            placeholder.sql(&format!("right(replace(gen_random_uuid()::text, '-', ''), {})", Placeholder::DIGITS))
        }
        NewValue::WithoutSubject => without_ids(column, subjects),
    };
    format!("{} = {value}", identifier(&column.name))
}

/// A query for the ids, as values of the type of the array's items.
fn ids_for(column: &Column, subjects: &str) -> String {
    let id = column.item_type().and_then(|item| id_types::converted(ID, item)).unwrap_or_else(|| ID.to_owned());
    format!("SELECT {id} FROM json_array_elements_text({subjects}::json) AS \"the subjects\" ({ID})")
}

/// A query for the items of an array, as text.
pub fn items(table: &Relation, column: &Column) -> String {
    let name = identifier(&column.name);
    match column.item_type() {
        Some(_) => format!("SELECT DISTINCT unnest({name})::text FROM {}", table.sql_name()),
        None => format!(
            "SELECT DISTINCT json_array_elements_text({name}::json) FROM {} WHERE json_typeof({name}::json) = 'array'",
            table.sql_name()
        ),
    }
}

/// In JSON this looks further than `without_ids`, so that an id which that leaves fails the erasure.
fn has_ids(column: &Column, subjects: &str) -> String {
    let name = identifier(&column.name);
    let (items, item) = match column.item_type() {
        Some(_) => (format!("unnest({name})"), ITEM.to_owned()),
        None => (format!("jsonb_path_query({name}::jsonb, 'strict $.**')"), format!("{ITEM} #>> '{{}}'")),
    };
    format!("EXISTS (SELECT FROM {items} AS \"its items\" ({ITEM}) WHERE {item} IN ({}))", ids_for(column, subjects))
}

fn without_ids(column: &Column, subjects: &str) -> String {
    let name = identifier(&column.name);
    let others = |items: &str, item: &str| {
        format!(
            r#"FROM {items} WITH ORDINALITY AS "its items" ({ITEM}, "its position") WHERE ({item} IN ({})) IS NOT TRUE"#,
            ids_for(column, subjects)
        )
    };
    let has_ids = has_ids(column, subjects);
    if column.item_type().is_some() {
        let others = others(&format!("unnest({name})"), ITEM);
        return format!(
            r#"CASE WHEN array_ndims({name}) = 1 AND {has_ids} THEN ARRAY(SELECT {ITEM} {others} ORDER BY "its position")
                    ELSE {name} END"#
        );
    }
    let others = others(&format!("json_array_elements({name}::json)"), &format!("{ITEM} #>> '{{}}'"));
    format!(
        r#"CASE WHEN json_typeof({name}::json) = 'array' AND {has_ids}
                THEN (SELECT coalesce(json_agg({ITEM} ORDER BY "its position"), '[]') {others}) ELSE {name}::json END"#
    )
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
            Vec::from_iter(new_values(table, keep).map(|new| assignment(new, "$3"))).join(", "),
            is_overwritten(table, keep, "$3"),
            name = table.only()
        );
        let ctids = Ctids::from_iter(rows);
        let subjects = keep.subjects_as_json();
        let parameters = [&ctids.parameters()[..], &[(&subjects as _, Type::TEXT)]].concat();
        let updated = self.with_constraints_checked(|| self.db.column::<Vec<Oid>>(&sql, &parameters));
        let updated = updated.with_context(cannot)?;
        ensure!(
            updated.len() == rows.len(),
            "{}: {}a trigger kept the old values, or changed another column",
            cannot(),
            keep.other_cause_of_failure()
        );
        Ok(updated.iter().map(|tables| Updated { from: tables[0], to: tables[1] }).collect())
    }
}
