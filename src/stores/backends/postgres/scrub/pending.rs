//! What an erasure leaves for a scrub. It holds all that the scrub needs, since the store may be removed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::stores::backends::postgres::catalog::{Kind, Oid};
use crate::stores::backends::postgres::options::Options;
use crate::stores::backends::postgres::session::Session;

/// The stores of one database erase together, and each scrubs its own share.
#[derive(Serialize, Deserialize)]
pub struct ScrubScope(pub BTreeMap<String, Share>);

#[derive(Serialize, Deserialize)]
pub struct Share {
    pub options: Options,
    pub tables: BTreeSet<Oid>,
}

impl ScrubScope {
    /// A store's tables are scrubbed even if they lost no row now: the application may have deleted or
    /// updated the subject's rows before. A `touched` table that no store has falls to all of them.
    pub fn of<'s>(
        session: &Session,
        stores: impl Iterator<Item = &'s str>,
        mut touched: BTreeSet<Oid>,
    ) -> Result<Self> {
        let mut shares = BTreeMap::new();
        for store in BTreeSet::from_iter(stores) {
            let map = session.map(store)?;
            let mut tables = session.changed_under(map);
            // A refreshed view keeps its old statistics.
            let views = session.catalog.tables.values().filter(|view| view.kind == Kind::MaterializedView);
            tables.extend(Vec::from_iter(
                views.map(|view| view.oid).filter(|&view| !session.catalog.sources(view).is_disjoint(&tables)),
            ));
            touched.retain(|table| !tables.contains(table));
            shares.insert(store.to_owned(), Share { options: map.options.clone(), tables });
        }
        shares.values_mut().for_each(|share| share.tables.extend(&touched));
        Ok(Self(shares))
    }
}
