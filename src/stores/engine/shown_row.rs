//! A store's row as a person may be shown it: decoded, and without its secrets.

use std::collections::BTreeSet;

use crate::decode::value::Value;
use crate::decode::{self, credentials};
use crate::stores::api::{Content, Row, Session};

pub struct ShownRow {
    pub columns: Value,
    /// What was left out: each secret column that had a value, and `COLUMN.KIND` for a credential inside another column.
    pub withheld: BTreeSet<String>,
}

impl ShownRow {
    pub fn of(session: &dyn Session, row: &Row, content: Content) -> Self {
        let mut columns = decode::decode(&content.json);
        let mut withheld = BTreeSet::new();
        // A column is withheld if any map of the database calls it secret.
        let secrets =
            Vec::from_iter(session.schemas().iter().filter_map(|(_, schema)| schema.secrets.get(&row.table)).flatten());
        if let Value::Map(entries) = &mut columns {
            entries.retain_mut(|(name, value)| {
                let name = name.text().unwrap_or_default();
                if secrets.iter().any(|secret| secret.eq_ignore_ascii_case(name)) {
                    if *value != Value::Null {
                        withheld.insert(name.to_owned());
                    }
                    return false;
                }
                credentials::take(value, &mut |kind| _ = withheld.insert(format!("{name}.{kind}")));
                true
            });
        }
        Self { columns, withheld }
    }
}
