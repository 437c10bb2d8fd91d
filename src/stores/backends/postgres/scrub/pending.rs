//! The state that an erasure saves for its scrub. It holds all that the scrub needs, since the
//! store may be removed before then.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::stores::backends::postgres::catalog::{Kind, Oid};
use crate::stores::backends::postgres::database::PostgresDatabase;
use crate::stores::backends::postgres::options::StoreOptions;

/// By store, the tables to scrub. The stores of one database erase together, but each has a scrub of its own.
#[derive(Serialize, Deserialize)]
pub struct ScrubScope(pub BTreeMap<String, StoreScope>);

#[derive(Serialize, Deserialize)]
pub struct StoreScope {
    pub options: StoreOptions,
    pub tables: BTreeSet<Oid>,
}

impl ScrubScope {
    /// A store's tables are scrubbed even if they lost no row now: the application may have deleted or
    /// updated the subject's rows before. A `touched` table that is in no store's map is given to every store.
    pub fn of<'s>(
        database: &PostgresDatabase,
        stores: impl Iterator<Item = &'s str>,
        mut touched: BTreeSet<Oid>,
    ) -> Result<Self> {
        let mut scopes = BTreeMap::new();
        for store in BTreeSet::from_iter(stores) {
            let map = database.maps.get(store)?;
            let mut tables = database.changed_under(map);
            // A refreshed view keeps its old statistics.
            let views = database.relations.tables.values().filter(|view| view.kind == Kind::MaterializedView);
            let reads_tables = |view: &Oid| !database.relations.sources(*view).is_disjoint(&tables);
            let dependent_views = Vec::from_iter(views.map(|view| view.oid).filter(reads_tables));
            tables.extend(dependent_views);
            touched.retain(|table| !tables.contains(table));
            scopes.insert(store.to_owned(), StoreScope { options: map.state.options.clone(), tables });
        }
        scopes.values_mut().for_each(|scope| scope.tables.extend(&touched));
        Ok(Self(scopes))
    }
}
