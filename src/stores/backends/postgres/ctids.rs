//! A row is named by the table that stores it and by its `ctid`. Under one snapshot that means one version of one
//! row, and deleting a version that another session has replaced is an error.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use postgres::types::Type;

use super::catalog::{Oid, Relation, Relations};
use super::connection::Parameter;
use crate::stores::api::{KeyPart, Row, Rows};

/// The bits of a `ctid` that number a row within its page.
const SLOT_BITS: u32 = 16;

/// Rows, as the parameters `$1` and `$2`.
#[derive(Default)]
pub struct Ctids {
    tables: Vec<Oid>,
    ctids: Vec<String>,
}

impl Ctids {
    /// Takes those of `rows` that are stored in the table or in one of its partitions or inheriting
    /// tables.
    pub fn within<'r>(table: &Relation, rows: impl IntoIterator<Item = &'r Row>) -> Self {
        rows.into_iter().filter(|row| table.members.contains(&stored_in(row))).collect()
    }

    pub fn len(&self) -> usize {
        self.tables.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    pub fn parameters(&self) -> [Parameter<'_>; 2] {
        [(&self.tables, Type::OID_ARRAY), (&self.ctids, Type::TEXT_ARRAY)]
    }
}

impl<'r> FromIterator<&'r Row> for Ctids {
    fn from_iter<I: IntoIterator<Item = &'r Row>>(rows: I) -> Self {
        let (tables, ctids) = rows.into_iter().map(|row| (stored_in(row), ctid(row))).unzip();
        Self { tables, ctids }
    }
}

/// The rows by the table that they are counted under, in the order of those tables' names.
pub fn by_table<'c>(relations: &'c Relations, rows: &Rows) -> Result<Vec<(&'c Relation, Ctids)>> {
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        tables.entry((&row.table, relations.root(stored_in(row))?.oid)).or_default().push(row);
    }
    tables.into_iter().map(|((_, oid), rows)| Ok((relations.get(oid)?, Ctids::from_iter(rows)))).collect()
}

/// A condition that is true of the rows in `Ctids`.
pub fn among(alias: &str) -> String {
    among_parameters(alias, 1)
}

/// Like `among`, for `Ctids` that are bound to the parameters `first` and `first + 1`.
pub fn among_parameters(alias: &str, first: usize) -> String {
    format!("({alias}.tableoid, {alias}.ctid) IN (SELECT * FROM unnest(${first}, ${}::tid[]))", first + 1)
}

/// The two columns that `read` takes.
pub fn columns(alias: &str) -> String {
    format!("{alias}.tableoid, {alias}.ctid::text")
}

pub fn read(relations: &Relations, result: &postgres::Row, first_column: usize) -> Result<Row> {
    let table: Oid = result.try_get(first_column)?;
    let ctid: &str = result.try_get(first_column + 1)?;
    let (page, slot) = ctid.trim_matches(['(', ')']).split_once(',').context("a row has no ctid")?;
    let position = page.parse::<i64>()? << SLOT_BITS | slot.parse::<i64>()?;
    let key = [KeyPart::Integer(table.into()), KeyPart::Integer(position)];
    Ok(Row { table: relations.root(table)?.full_name.clone(), key: key.into_iter().collect() })
}

/// The table or partition that holds the row.
pub fn stored_in(row: &Row) -> Oid {
    part(row, 0) as Oid
}

fn ctid(row: &Row) -> String {
    format!("({},{})", part(row, 1) >> SLOT_BITS, part(row, 1) as u16)
}

fn part(row: &Row, position: usize) -> i64 {
    if let Some(KeyPart::Integer(number)) = row.key.get(position) { *number } else { 0 }
}
