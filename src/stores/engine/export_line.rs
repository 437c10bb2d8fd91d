//! A store's row as its line of an export. Proofs hash these bytes, so they may never change.

use anyhow::Result;

use crate::base::json;
use crate::keys::Key;
use crate::proof::ids::Reference;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::Reader;

const ROOM_AROUND_ROW: usize = 256;

pub struct Line<'a> {
    pub row: &'a Row,
    pub table: &'a str,
    /// The row's key, for people.
    pub key: String,
    pub text: String,
    /// A store's rows have no salt, so this is what keeps the line from being guessed from its hash.
    pub reference: Option<Reference>,
}

pub fn each_line(
    reader: &dyn Reader,
    store: &str,
    rows: &Rows,
    key: Option<&Key>,
    mut visit: impl FnMut(Line<'_>) -> Result<()>,
) -> Result<()> {
    reader.each_row(rows, &mut |row, content| {
        let table = reader.table_name(store, &row.table);
        let mut text = String::with_capacity(content.json.len() + ROOM_AROUND_ROW);
        text.push_str("{\"type\":\"store_row\",\"store\":");
        json::push_string(&mut text, store);
        text.push_str(",\"table\":");
        json::push_string(&mut text, table);
        text.extend([",\"row\":", &content.json]);
        let reference = key.map(|key| key.store_ref("", &text));
        text.extend(reference.iter().map(|reference| format!(",\"ref\":\"{reference}\"")));
        text.push('}');
        visit(Line { row, table, key: content.key, text, reference })
    })
}
