//! A database's tables, as a draft of a map needs them.

use anyhow::Result;

use super::catalog::{Column, Kind, Relation};
use super::connection::milliseconds;
use super::database::PostgresDatabase;
use crate::base::sql::{identifier, string_literal};
use crate::stores::api::{ColumnOutline, Reference, TableOutline};
use crate::stores::sql::Binder;

impl PostgresDatabase {
    /// Lists the tables of all schemas. Those outside `schema` are named `SCHEMA.TABLE`. Partitions and inheriting
    /// tables are left out, since mapping their parent covers them.
    pub fn outline(&self, schema: &str) -> Result<Vec<TableOutline>> {
        let relations = &self.relations;
        let has_parent_table = |table: &Relation| {
            relations.tables.values().any(|other| other.oid != table.oid && other.members.contains(&table.oid))
        };
        let is_listed =
            |table: &&Relation| matches!(table.kind, Kind::Ordinary | Kind::Partitioned) && !has_parent_table(table);
        let name =
            |table: &Relation| if table.schema == schema { table.name.clone() } else { table.full_name.to_string() };
        let outline = |table: &Relation| {
            let references = relations.foreign_keys.iter().filter(|key| key.child == table.oid).filter_map(|key| {
                Some(Reference {
                    columns: key.child_columns.clone(),
                    parent: name(relations.tables.get(&key.parent).filter(is_listed)?),
                    parent_columns: key.parent_columns.clone(),
                    on_delete: key.on_delete,
                })
            });
            let unique = self.constraints(self.catalog.get(&table.full_name)?)?.unique;
            let mut columns = Vec::from_iter(table.columns.iter().map(|column| column_outline(column, &unique)));
            let is_own = table.schema == schema;
            Ok(TableOutline {
                name: name(table),
                sql_name: if is_own { identifier(&table.name) } else { table.sql_name() },
                other_schema: (!is_own).then(|| table.schema.clone()),
                rows_sampled: self.sample(table, &mut columns)?,
                columns,
                primary_key: table.primary_key(),
                references: references.collect(),
                json_field,
            })
        };
        relations.tables.values().filter(is_listed).map(outline).collect()
    }

    /// Returns how many rows it read, or `None` if the role may not read them all.
    fn sample(&self, table: &Relation, columns: &mut [ColumnOutline]) -> Result<Option<usize>> {
        let text = |column: &ColumnOutline| {
            format!("left({}::text, {})", identifier(&column.name), TableOutline::LONGEST_SAMPLE)
        };
        let texts = Vec::from_iter(columns.iter().map(text)).join(", ");
        let sql = format!("SELECT {texts} FROM {} LIMIT {}", table.sql_name(), TableOutline::MOST_ROWS_SAMPLED);
        let limit = milliseconds(self.time_limit);
        self.db
            .run(&format!("SAVEPOINT sample; SET LOCAL row_security = off; SET LOCAL statement_timeout = {limit}"))?;
        let mut count = 0;
        let outcome = self.db.each(&sql, &[], |row| {
            count += 1;
            for (position, column) in columns.iter_mut().enumerate() {
                column.add_value(row.try_get::<_, Option<&str>>(position)?.unwrap_or_default());
            }
            Ok(())
        });
        self.db.run("ROLLBACK TO sample; RELEASE sample")?;
        Ok(outcome.ok().map(|()| count))
    }
}

fn column_outline(column: &Column, unique: &[Vec<String>]) -> ColumnOutline {
    let type_family = match &*column.type_name {
        _ if column.is_text() => "text",
        "int2" | "int4" | "int8" | "numeric" => "number",
        "jsonb" => "json",
        other => other,
    };
    ColumnOutline {
        name: column.name.clone(),
        is_required: column.is_required,
        is_unique: unique.iter().any(|columns| *columns == [&*column.name]),
        is_generated: column.is_generated,
        is_text: column.is_text(),
        type_family: type_family.to_owned(),
        ..ColumnOutline::default()
    }
}

/// A text column is left out, since one value that is no JSON would fail every query.
fn json_field(column: &ColumnOutline, path: &[String]) -> Option<String> {
    let (last, outer) = path.split_last().filter(|_| column.type_family == "json")?;
    let outer = String::from_iter(outer.iter().map(|key| format!(" -> {}", string_literal(key))));
    Some(format!("({}{outer} ->> {})", identifier(&column.name), string_literal(last)))
}
