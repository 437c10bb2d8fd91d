//! Learns what a query reads, and what a delete writes to, by watching SQLite compile it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};
use rusqlite::Connection;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use super::table::FileTable;
use crate::stores::map::invalid;

/// The parameters that a map may use.
pub const PARAMETERS: [&str; 3] = [":subject", ":pattern", ":glob"];

/// The only functions by which a `SELECT` could do more than read.
const FORBIDDEN_FUNCTIONS: [&str; 3] = ["load_extension", "fts3_tokenizer", "optimize"];

/// A table and one of its columns.
pub type Read = (String, String);

#[derive(Default)]
pub struct Compiled {
    /// One for each time that a column is named.
    pub reads: Vec<Read>,
    parameters: Vec<String>,
    writes: Vec<Write>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    pub table: String,
    /// `None` for the statement itself, and for a foreign key's action.
    pub trigger: Option<String>,
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Insert,
    Update,
    Delete,
}

/// The authorizer of a connection. It records what SQLite reports during `compile`, and allows everything otherwise.
#[derive(Clone, Default)]
pub struct Compiler(Arc<Mutex<Option<Compiled>>>);

impl Compiler {
    pub fn watching(db: &mut Connection) -> Result<Self> {
        let compiler = Self::default();
        let watcher = compiler.clone();
        db.authorizer(Some(move |context: AuthContext<'_>| match &mut *watcher.notes() {
            Some(notes) => notes.record(&context),
            None => Authorization::Allow,
        }))?;
        Ok(compiler)
    }

    /// Compiles a query of a map, and refuses one that does not compile or has an unknown parameter.
    pub fn query(&self, db: &Connection, sql: &str) -> Result<Compiled> {
        // Otherwise a missing column in double quotes would be taken for a string.
        db.set_db_config(SQLITE_DBCONFIG_DQS_DML, false)?;
        let compiled = self.compile(db, sql);
        db.set_db_config(SQLITE_DBCONFIG_DQS_DML, true)?;
        let compiled = compiled.map_err(invalid)?;
        if let Some(unknown) = compiled.parameters.iter().find(|name| !PARAMETERS.contains(&name.as_str())) {
            bail!(invalid(format!("the parameter {unknown} is not one of {}", PARAMETERS.join(", "))));
        }
        Ok(compiled)
    }

    pub fn delete_from(&self, db: &Connection, table: &FileTable) -> Result<Vec<Write>, String> {
        self.writes_of(db, &format!("DELETE FROM {} WHERE {}", table.sql_name(), table.is_row()))
    }

    /// What a statement writes to, or why SQLite refuses it.
    pub fn writes_of(&self, db: &Connection, statement: &str) -> Result<Vec<Write>, String> {
        let mut writes = self.compile(db, statement)?.writes;
        writes.sort();
        writes.dedup();
        Ok(writes)
    }

    fn compile(&self, db: &Connection, sql: &str) -> Result<Compiled, String> {
        *self.notes() = Some(Compiled::default());
        let statement = db.prepare(sql);
        let compiled = self.notes().take().unwrap_or_default();
        let statement = statement.map_err(|error| match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            other => other.to_string(),
        })?;
        let name = |index| statement.parameter_name(index).unwrap_or("?").to_owned();
        Ok(Compiled { parameters: (1..=statement.parameter_count()).map(name).collect(), ..compiled })
    }

    fn notes(&self) -> MutexGuard<'_, Option<Compiled>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Compiled {
    fn record(&mut self, context: &AuthContext<'_>) -> Authorization {
        let mut write = |table: &str, action| {
            self.writes.push(Write { table: table.to_owned(), trigger: context.accessor.map(str::to_owned), action });
        };
        match context.action {
            AuthAction::Function { function_name } if FORBIDDEN_FUNCTIONS.contains(&function_name) => {
                return Authorization::Deny;
            }
            AuthAction::Insert { table_name } => write(table_name, Action::Insert),
            AuthAction::Update { table_name, .. } => write(table_name, Action::Update),
            AuthAction::Delete { table_name } => write(table_name, Action::Delete),
            AuthAction::Read { table_name, column_name } if !column_name.is_empty() => {
                self.reads.push((table_name.to_owned(), column_name.to_owned()));
            }
            _ => {}
        }
        Authorization::Allow
    }
}
