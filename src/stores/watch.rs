//! Learns what a map's conditions read, and what a delete would set off, by watching SQLite
//! compile them.

use std::collections::BTreeSet;
use std::sync::mpsc::channel;

use anyhow::{Context, Result, bail};
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use super::Store;
use super::map::{Rule, invalid};
use super::table::ForeignKey;
use crate::base::text::quoted;
use crate::sqlite::catalog::TableKind;
use crate::sqlite::{Query, identifier};

/// The only functions by which a `SELECT` could do more than read.
const FORBIDDEN_FUNCTIONS: [&str; 3] = ["load_extension", "fts3_tokenizer", "optimize"];
const PARAMETERS: [&str; 3] = [":subject", ":pattern", ":glob"];

pub struct Compiled {
    reads: BTreeSet<(String, String)>,
    trigger_writes: BTreeSet<TriggerWrite>,
    pub parameters: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TriggerWrite {
    trigger: String,
    table: String,
    inserts: bool,
}

impl Store {
    pub(super) fn inspect(&mut self) -> Result<()> {
        self.link_foreign_keys()?;
        for name in self.tables.keys().cloned().collect::<Vec<_>>() {
            let reads = self.inspect_rule(&name).with_context(|| format!("table {}", quoted(&name)))?;
            let obstacle = self.inspect_delete(&name);
            self.tables.entry(name).and_modify(|table| (table.reads, table.obstacle) = (reads, obstacle));
        }
        Ok(())
    }

    fn inspect_rule(&mut self, name: &str) -> Result<BTreeSet<(String, String)>> {
        let table = &self.tables[name];
        if let Some(column) = table.id_column().filter(|column| !table.has_column(column) && *column != "rowid") {
            bail!(invalid(format!("no such column: {column}")));
        }
        let queries = [table.condition(), table.shared(), table.unowned()]
            .map(|condition| Some(format!("SELECT 1 FROM {} WHERE {}", table.sql_name(), condition?)));
        let [Some(selection), others @ ..] = queries else { return Ok(BTreeSet::new()) };
        let compiled = self.inspect_query(&selection)?;
        if !compiled.parameters.iter().any(|name| name == ":subject" || (name == ":pattern" && self.pattern.is_some()))
        {
            bail!(
                invalid("its \"where\" does not use the subject")
                    .hint("compare a column with :subject, without quotes")
            );
        }
        others.iter().flatten().try_for_each(|query| self.inspect_query(query).map(drop))?;
        Ok(compiled.reads)
    }

    pub(super) fn inspect_query(&mut self, sql: &str) -> Result<Compiled> {
        // Otherwise a missing column in double quotes would be taken for a string.
        self.db.set_db_config(SQLITE_DBCONFIG_DQS_DML, false)?;
        let compiled = self.compile(sql);
        self.db.set_db_config(SQLITE_DBCONFIG_DQS_DML, true)?;
        let compiled = compiled.map_err(invalid)?;
        if let Some(unknown) = compiled.parameters.iter().find(|name| !PARAMETERS.contains(&name.as_str())) {
            bail!(invalid(format!("the parameter {unknown} is not one of {}", PARAMETERS.join(", "))));
        }
        Ok(compiled)
    }

    /// A trigger that writes to a table which the map does not list could keep a copy of the row.
    fn inspect_delete(&mut self, name: &str) -> Option<String> {
        let table = &self.tables[name];
        let is_mapped = table.condition().is_some();
        let writes = match self.compile(&format!(
            "DELETE FROM {} WHERE {}",
            table.sql_name(),
            table.key_is(&table.sql_name())
        )) {
            Ok(compiled) => compiled.trigger_writes,
            Err(cause) => return Some(format!("rows of {} cannot be deleted: {cause}", quoted(name))),
        };
        let mut obstacle = None;
        for TriggerWrite { trigger, table: written, inserts } in writes {
            let Some(target) = self.tables.get_mut(&written) else { continue };
            if target.rule.as_ref().is_some_and(Rule::is_impersonal) {
                continue;
            }
            if inserts && target.keeps_inserted_rows() {
                target.filled_by.insert(trigger.clone());
            }
            if matches!(target.info.kind, TableKind::FullText(_)) {
                target.follows_triggers |= is_mapped;
            } else if target.condition().is_none() {
                let (trigger, name, written) = (quoted(&trigger), quoted(name), quoted(&written));
                obstacle = Some(format!(
                    "deleting from {name} makes the trigger {trigger} write to {written}, which the map does not cover"
                ));
            }
        }
        obstacle
    }

    fn compile(&mut self, sql: &str) -> Result<Compiled, String> {
        let ((note_read, reads), (note_write, writes)) = (channel(), channel());
        let watcher = move |context: AuthContext<'_>| {
            match (context.action, context.accessor) {
                (AuthAction::Function { function_name }, _) if FORBIDDEN_FUNCTIONS.contains(&function_name) => {
                    return Authorization::Deny;
                }
                (AuthAction::Read { table_name, column_name }, _) => {
                    _ = note_read.send((table_name.to_owned(), column_name.to_owned()));
                }
                (
                    AuthAction::Insert { table_name }
                    | AuthAction::Update { table_name, .. }
                    | AuthAction::Delete { table_name },
                    Some(trigger),
                ) => {
                    let inserts = matches!(context.action, AuthAction::Insert { .. });
                    _ = note_write.send(TriggerWrite {
                        trigger: trigger.to_owned(),
                        table: table_name.to_owned(),
                        inserts,
                    });
                }
                _ => {}
            }
            Authorization::Allow
        };
        let describe = |error| match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            other => other.to_string(),
        };
        self.db.authorizer(Some(watcher)).map_err(describe)?;
        let parameters = self.db.prepare(sql).map(|statement| {
            (1..=statement.parameter_count())
                .map(|index| statement.parameter_name(index).unwrap_or("?").to_owned())
                .collect()
        });
        self.db.authorizer(None::<fn(AuthContext<'_>) -> Authorization>).map_err(describe)?;

        Ok(Compiled {
            reads: reads.try_iter().collect(),
            trigger_writes: writes.try_iter().collect(),
            parameters: parameters.map_err(describe)?,
        })
    }

    /// Notes the foreign keys that take a child with its parent, or forbid leaving one behind.
    /// SQLite itself sees to those that only clear a column.
    fn link_foreign_keys(&mut self) -> Result<()> {
        let sql = "SELECT schema.name, key.\"table\", key.on_delete = 'CASCADE',
                          json_group_array(json_array(key.\"from\", key.\"to\") ORDER BY key.seq)
                   FROM sqlite_schema AS schema, pragma_foreign_key_list(schema.name) AS key
                   WHERE schema.type = 'table' AND key.on_delete NOT IN ('SET NULL', 'SET DEFAULT')
                   GROUP BY schema.name, key.id";
        for (child, parent, cascades, pairs) in
            self.db.rows(sql, [], |row| <(String, String, bool, String)>::try_from(row))?
        {
            let Some(parent) = self.tables.values_mut().find(|table| table.info.name.eq_ignore_ascii_case(&parent))
            else {
                continue;
            };
            let primary_key = parent.info.primary_key(&self.db)?;
            let pairs: Vec<(String, Option<String>)> = serde_json::from_str(&pairs)?;
            let equalities: Option<Vec<_>> = pairs
                .iter()
                .enumerate()
                .map(|(at, (from, to))| {
                    Some(format!(
                        "parent.{} = child.{}",
                        identifier(to.as_ref().or(primary_key.get(at))?),
                        identifier(from)
                    ))
                })
                .collect();
            // One that matches no key makes SQLite refuse the delete, which is then named.
            parent.children.extend(equalities.map(|equalities| ForeignKey {
                table: child,
                join: equalities.join(" AND "),
                cascades,
            }));
        }
        Ok(())
    }
}
