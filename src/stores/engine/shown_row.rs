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
        // A column is withheld if any map of the database calls it secret, or if it is named like a secret.
        let secrets =
            Vec::from_iter(session.schemas().iter().filter_map(|(_, schema)| schema.secrets.get(&row.table)).flatten());
        let names = columns.entries().iter().filter_map(|(name, _)| name.text());
        let is_secret =
            |name: &&str| credentials::is_secret_column(name) || credentials::is_secret_setting(&columns, name);
        let by_name = Vec::from_iter(names.filter(is_secret).map(str::to_owned));
        for secret in secrets.into_iter().chain(&by_name) {
            take_field(&mut columns, "", secret, &mut withheld);
        }
        if let Value::Map(entries) = &mut columns {
            for (name, value) in entries {
                let name = name.text().unwrap_or_default();
                credentials::take(value, &mut |kind| _ = withheld.insert(format!("{name}.{kind}")));
            }
        }
        Self { columns, withheld }
    }
}

/// Removes the field at a path such as `auth.token`, in which a dot may also be a part of a name. If it had a value, its
/// path is added to `withheld`, after `outer`.
fn take_field(value: &mut Value, outer: &str, path: &str, withheld: &mut BTreeSet<String>) {
    match value {
        Value::List(items) => items.iter_mut().for_each(|item| take_field(item, outer, path, withheld)),
        Value::Map(entries) => entries.retain_mut(|(name, value)| {
            let name = name.text().unwrap_or_default();
            let rest = path.split_at_checked(name.len()).filter(|(start, _)| start.eq_ignore_ascii_case(name));
            let Some((_, rest)) = rest else { return true };
            if let Some(rest) = rest.strip_prefix('.') {
                take_field(value, &format!("{outer}{name}."), rest, withheld);
            } else if rest.is_empty() && *value != Value::Null {
                withheld.insert(format!("{outer}{name}"));
            }
            !rest.is_empty()
        }),
        _ => {}
    }
}
