//! A store's row as a person may be shown it: decoded, and without its secrets.

use std::collections::BTreeSet;

use crate::decode::value::Value;
use crate::decode::{self, credentials};
use crate::stores::api::row::Row;
use crate::stores::api::session::{Content, Reader};

pub struct ShownRow {
    pub columns: Value,
    /// The secret columns that it has a value in, and `COLUMN.KIND` for a credential within another.
    pub withheld: BTreeSet<String>,
}

impl ShownRow {
    pub fn of(reader: &dyn Reader, row: &Row, content: Content) -> Self {
        let mut columns = decode::decode(&content.json);
        let mut withheld = BTreeSet::new();
        let secrets = reader.secret_columns(row);
        if let Value::Map(entries) = &mut columns {
            entries.retain_mut(|(name, value)| {
                let name = name.text().unwrap_or_default();
                if secrets.iter().any(|secret| secret.eq_ignore_ascii_case(name)) {
                    withheld.extend((*value != Value::Null).then(|| name.to_owned()));
                    return false;
                }
                credentials::take(value, &mut |kind| _ = withheld.insert(format!("{name}.{kind}")));
                true
            });
        }
        Self { columns, withheld }
    }
}
