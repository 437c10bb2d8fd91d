//! Overwrites the columns that a map's `keep` names, in rows that stay.

use anyhow::{Context, Result, ensure};
use postgres::types::Type;
use serde_json::Value;

use super::bind::Fitted;
use super::catalog::{Table, column_list};
use super::connection::identifier;
use super::ctids::{self, among};
use super::query::select_any;
use super::session::Session;
use crate::base::text::quoted;
use crate::stores::api::row::Rows;
use crate::stores::map::invalid;
use crate::stores::map::keep::{self, Constraints, Keep};

pub fn fit(session: &Session, map: &Fitted, table: &Table, keep: &mut Keep) -> Result<()> {
    if keep.set.is_empty() {
        return Ok(());
    }
    keep.spell(|name| Some(table.column(name)?.name.clone()))?;
    if let Some(column) = table.columns.iter().find(|column| column.is_generated && keep.set.contains_key(&column.name))
    {
        anyhow::bail!(invalid(format!("its \"keep\" sets {}, which is generated", quoted(&column.name))));
    }
    let pointing = session.catalog.foreign_keys.iter().filter(|key| key.parent == table.oid);
    let unique = "SELECT ARRAY(SELECT coalesce(attname::text, '') FROM unnest(indkey[:indnkeyatts - 1]) AS number
                               LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, number))
                  FROM pg_index WHERE indrelid = $1 AND indisunique AND indpred IS NULL";
    keep.require_possible(&Constraints {
        required: table.columns.iter().filter(|column| column.is_required).map(|column| column.name.clone()).collect(),
        keys: table.primary_key().into_iter().chain(pointing.flat_map(|key| key.parent_columns.clone())).collect(),
        unique: session.db.column(unique, &[(&table.oid, Type::OID)])?,
    })?;
    map.compile(session, &select_any(table, [is_done(table, keep)])).context("its \"keep\" fails").map(drop)
}

/// A condition that is true of a row that holds all the constants.
pub fn is_done(table: &Table, keep: &Keep) -> String {
    let holds = |(name, constant): (&String, &Value)| {
        let column = identifier(name);
        let literal = keep::literal(constant);
        match table.column(name).map(|column| &*column.type_name) {
            _ if constant.is_null() => format!(" AND {column} IS NULL"),
            // These have no equality.
            Some("json" | "xml" | "point") => format!(" AND {column}::text IS NOT DISTINCT FROM {literal}"),
            _ => format!(" AND {column} IS NOT DISTINCT FROM {literal}"),
        }
    };
    format!("(true{})", String::from_iter(keep.set.iter().map(holds)))
}

impl Session {
    /// By a row's `table`, which for an heir of a mapped table is its own name.
    pub(super) fn keeping(&self, full_name: &str) -> Option<&Keep> {
        self.maps.values().flat_map(|map| self.mapped(map)).find_map(|(table, mapped)| {
            let keep = mapped.rule.keep.as_ref()?;
            self.catalog.members(table).any(|member| *member.full_name == *full_name).then_some(keep)
        })
    }

    pub(super) fn yet_to_overwrite(&self, kept: &Rows) -> Result<Rows> {
        let mut found = Rows::new();
        for (table, places) in ctids::by_table(&self.catalog, kept)? {
            let Some(keep) = self.keeping(&table.full_name) else { continue };
            let place = ctids::columns("own");
            let is_done = is_done(table, keep);
            let sql = format!("SELECT {place} FROM {} AS own WHERE {} AND NOT {is_done}", table.only(), among("own"));
            self.db.each(&sql, &places.parameters(), |result| {
                ctids::read(&self.catalog, &result, 0).map(|row| _ = found.insert(row))
            })?;
        }
        Ok(found)
    }

    /// A trigger may change the row on its way, so each is compared with what it was.
    pub(super) fn overwrite(&self, rows: &Rows) -> Result<()> {
        for (table, places) in ctids::by_table(&self.catalog, rows)? {
            let cannot = || format!("cannot overwrite the kept rows of {}", quoted(&table.name));
            let keep = self.keeping(&table.full_name).with_context(cannot)?;
            let assign = |(column, constant)| format!("{} = {}", identifier(column), keep::literal(constant));
            let assignments = keep.set.iter().map(|(column, constant)| assign((column, constant)));
            // Many applications have a trigger note when a row last changed, or index its words.
            let others = table.columns.iter().filter(|column| {
                let follows = column.type_name.starts_with("timestamp") || column.type_name == "tsvector";
                !keep.set.contains_key(&column.name) && !column.is_generated && !follows
            });
            let rest =
                format!("ROW({})::text", column_list("own", &Vec::from_iter(others.map(|own| own.name.clone()))));
            let sql = format!(
                r#"WITH was AS (SELECT own.tableoid AS "its table", own.ctid AS "its place", {rest} AS "its rest"
                                FROM {name} AS own WHERE {}),
                        done AS (UPDATE {name} AS own SET {} FROM was
                                 WHERE (own.tableoid, own.ctid) = ("its table", "its place")
                                 RETURNING {} AND {rest} = "its rest" AS is_right)
                   SELECT count(*) FROM done WHERE is_right"#,
                among("own"),
                Vec::from_iter(assignments).join(", "),
                is_done(table, keep),
                name = table.only()
            );
            let right = self.db.with_lock_wait(|| {
                self.db.run("SET CONSTRAINTS ALL IMMEDIATE")?;
                self.db.value::<i64>(&sql, &places.parameters())
            });
            ensure!(
                usize::try_from(right.with_context(cannot)?) == Ok(places.len()),
                "{}: a trigger kept the old values, or changed another column",
                cannot()
            );
        }
        Ok(())
    }
}
