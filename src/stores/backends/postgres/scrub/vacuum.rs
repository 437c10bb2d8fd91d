//! Runs `VACUUM`, and checks that it did its work.

use anyhow::{Result, ensure};
use postgres::types::Type;

use super::horizon::Fence;
use crate::base::text::quoted_list;
use crate::stores::backends::postgres::catalog::Oid;
use crate::stores::backends::postgres::connection::Connection;

/// Returns the names of the tables that the role may not vacuum. The server would skip them with
/// only a warning.
pub fn not_maintainable(db: &Connection, tables: &[Oid]) -> Result<Vec<String>> {
    let sql =
        "SELECT relname::text FROM pg_class, pg_database WHERE pg_class.oid = ANY ($1) AND datname = current_database()
                 AND NOT pg_has_role(relowner, 'USAGE') AND NOT pg_has_role(datdba, 'USAGE')
                 AND CASE WHEN current_setting('server_version_num')::int < 170000 THEN true
                          ELSE NOT has_table_privilege(pg_class.oid, 'MAINTAIN') END";
    db.column(sql, &[(&tables, Type::OID_ARRAY)])
}

/// Runs a maintenance command on the tables. With no tables it does nothing, because the bare
/// command would process the whole database.
pub fn maintain(db: &Connection, command: &str, tables: &[Oid]) -> Result<()> {
    let sql = "SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = ANY ($1)";
    let names: Vec<String> = db.column(sql, &[(&tables, Type::OID_ARRAY)])?;
    if names.is_empty() { Ok(()) } else { db.run_outside_transaction(&format!("{command} {}", names.join(", "))) }
}

/// Vacuums the tables, and checks that their dead rows are gone. Without `INDEX_CLEANUP`, a small
/// delete would leave its vectors in an index. Truncation is off because it would block readers.
pub fn remove_old_rows(db: &Connection, tables: &[Oid]) -> Result<()> {
    let fence = Fence::pass(db, tables)?;
    maintain(db, "VACUUM (FREEZE, INDEX_CLEANUP ON, TRUNCATE false)", tables)?;
    fence.require_frozen(db, tables)
}

/// Rewrites the tables with `VACUUM FULL`. Call `remove_old_rows` first: a rewrite copies any dead
/// row that a transaction may still see.
pub fn rewrite(db: &Connection, tables: &[Oid]) -> Result<()> {
    let sql = "SELECT pg_relation_filenode(oid) FROM unnest($1) AS oid";
    let files: Vec<Option<Oid>> = db.column(sql, &[(&tables, Type::OID_ARRAY)])?;
    maintain(db, "VACUUM (FULL)", tables)?;
    let sql =
        "SELECT oid::regclass::text FROM unnest($1, $2) AS known (oid, file) WHERE pg_relation_filenode(oid) = file";
    let same: Vec<String> = db.column(sql, &[(&tables, Type::OID_ARRAY), (&files, Type::OID_ARRAY)])?;
    ensure!(same.is_empty(), "VACUUM FULL did not rewrite {}", quoted_list(same));
    Ok(())
}
