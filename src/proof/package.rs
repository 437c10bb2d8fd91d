//! What the answer to an access request held. It is logged, so it has counts and names of tables, and no content.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::merkle::Hash;
use super::receipt::{Coverage, RowCounts};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Package {
    /// The hash of the zip file.
    pub sha256: Hash,
    #[serde(flatten)]
    pub contents: Contents,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub records: u64,
    /// Withholding secret columns does not make the coverage partial.
    pub coverage: Coverage,
    pub sources: Vec<Source>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    /// `None` for the ledger.
    pub store: Option<String>,
    pub rows: RowCounts,
    /// For each table, the secret columns in which a value was withheld.
    pub columns_withheld: BTreeMap<String, BTreeSet<String>>,
    pub rows_shared: RowCounts,
    pub rows_without_subject: RowCounts,
    pub uncovered: Vec<String>,
    pub out_of_reach: Vec<String>,
}

impl Contents {
    pub fn of(sources: Vec<Source>) -> Self {
        let is_whole = |Source { rows_shared, rows_without_subject, uncovered, out_of_reach, .. }: &Source| {
            rows_shared.is_empty() && rows_without_subject.is_empty() && uncovered.is_empty() && out_of_reach.is_empty()
        };
        Self {
            records: sources.iter().flat_map(|source| source.rows.values()).sum(),
            coverage: if sources.iter().all(is_whole) { Coverage::Full } else { Coverage::Partial },
            sources,
        }
    }
}
