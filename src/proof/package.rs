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
    /// These three fields mean what they do on a receipt.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rows_mentioning: RowCounts,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_searched: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ids_unmatched: bool,
}

impl Source {
    fn is_whole(&self) -> bool {
        [&self.rows_shared, &self.rows_without_subject, &self.rows_mentioning].iter().all(|rows| rows.is_empty())
            && self.uncovered.is_empty()
            && self.out_of_reach.is_empty()
            && !self.not_searched
            && !self.ids_unmatched
    }
}

impl Contents {
    pub fn of(sources: Vec<Source>) -> Self {
        Self {
            records: sources.iter().flat_map(|source| source.rows.values()).sum(),
            coverage: if sources.iter().all(Source::is_whole) { Coverage::Full } else { Coverage::Partial },
            sources,
        }
    }
}
