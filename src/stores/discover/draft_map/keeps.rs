//! Proposes a `keep` for records of accounts, and for the rows that those cannot do without.

use std::collections::BTreeMap;
use std::ptr;

use serde::Serialize;

use super::links::Link;
use super::names;
use super::ownership::Ownership;
use crate::stores::api::{ColumnOutline, TableOutline};

#[derive(Serialize)]
pub struct Keep {
    reason: &'static str,
    #[serde(flatten)]
    always: Changes,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    when: Vec<Case>,
}

#[derive(Serialize)]
struct Case {
    #[serde(rename = "where")]
    condition: String,
    #[serde(flatten)]
    changes: Changes,
}

#[derive(Default, Serialize)]
struct Changes {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    clear: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    set: BTreeMap<String, &'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Why {
    /// Invoices and the like, and their lines.
    Accounts,
    /// A kept row has a foreign key to it that cannot be null.
    Needed,
    /// A team's row, say, that only notes who made it.
    NotTheirs,
}

pub struct Keeps<'a, 't> {
    ownership: &'a Ownership<'t>,
    kept: BTreeMap<&'t str, Why>,
}

impl<'a, 't> Keeps<'a, 't> {
    pub fn new(ownership: &'a Ownership<'t>) -> Self {
        let mut keeps = Self { ownership, kept: BTreeMap::new() };
        let owned = ownership.tables.iter().filter(|table| ownership.owners(table).is_some());
        while let Some((table, why)) = (owned.clone().filter(|table| keeps.why(table).is_none()))
            .find_map(|table| Some((table, keeps.find_reason(table)?)))
        {
            keeps.kept.insert(&table.name, why);
        }
        keeps
    }

    pub fn why(&self, table: &TableOutline) -> Option<Why> {
        self.kept.get(&*table.name).copied()
    }

    fn find_reason(&self, table: &TableOutline) -> Option<Why> {
        let is_line = table.is_named_like("line item row position entry tax detail")
            && self.ownership.links(table).iter().any(|link| self.why(link.parent) == Some(Why::Accounts));
        if !self.ownership.is_root(table) && (table.is_of_accounts() || is_line) {
            return Some(Why::Accounts);
        }
        let needs_it = |child: &TableOutline| {
            let is_fixed = |link: &Link| link.is_enforced() && !self.can_clear(child, link);
            self.ownership.links(child).iter().any(|link| ptr::eq(link.parent, table) && is_fixed(link))
        };
        self.ownership.tables.iter().any(|child| self.why(child).is_some() && needs_it(child)).then_some(Why::Needed)
    }

    /// A `keep` may not change a key by which rows are known.
    fn can_change(&self, table: &TableOutline, column: &ColumnOutline) -> bool {
        let mut keys = self.ownership.tables.iter().flat_map(|child| &child.references);
        !column.is_generated
            && !table.primary_key.contains(&column.name)
            && !keys.any(|key| key.parent == table.name && key.parent_columns.contains(&column.name))
    }

    fn can_clear(&self, table: &TableOutline, link: &Link) -> bool {
        link.path.is_empty() && link.columns.iter().any(|column| !column.is_required && self.can_change(table, column))
    }

    /// Whether the link can be taken out of a row that stays. Without a foreign key, any text will do in its place.
    pub fn can_detach(&self, table: &TableOutline, link: &Link) -> bool {
        let column = link.columns[0];
        self.can_clear(table, link)
            || (link.on_delete.is_none() && link.path.is_empty() && column.is_text && self.can_change(table, column))
    }

    pub fn keep(&self, table: &TableOutline, why: Why) -> Keep {
        let ownership = self.ownership;
        let links =
            Vec::from_iter(ownership.links(table).iter().filter(|link| ownership.owners(link.parent).is_some()));
        let parties = links.iter().filter(|link| ownership.is_person(link.parent) && link.path.is_empty()).count();
        let is_one_persons = why != Why::NotTheirs && (parties < 2 || ownership.is_person(table));
        let reason = match why {
            Why::Accounts => "accounting records",
            Why::Needed => "accounting records refer to it",
            Why::NotTheirs => "the rows only mention the person",
        };
        let mut keep = Keep { reason, always: Changes::default(), when: Vec::new() };
        let is_linked = |column: &ColumnOutline| {
            ownership
                .links(table)
                .iter()
                .any(|link| link.path.is_empty() && link.columns.iter().any(|own| ptr::eq(*own, column)))
        };
        let details = table.columns.iter().filter(|column| !is_linked(column) && self.must_go(table, column, why));
        if is_one_persons {
            details.clone().for_each(|column| keep.always.blank(column));
        }
        for link in links {
            let mut changes = Changes::default();
            let target = if is_one_persons { &mut keep.always } else { &mut changes };
            let is_person = ownership.is_person(link.parent);
            if (is_person || self.why(link.parent).is_none()) && self.can_detach(table, link) {
                let can_blank = |column: &&&ColumnOutline| {
                    self.can_change(table, column) && (!column.is_required || link.on_delete.is_none())
                };
                link.columns.iter().filter(can_blank).for_each(|column| target.blank(column));
            }
            // `payer_email` goes with `payer_id`.
            let role = names::stem(&link.role());
            if is_person && !is_one_persons && !role.is_empty() {
                details
                    .clone()
                    .filter(|column| names::stem(&column.name).starts_with(&role))
                    .for_each(|column| changes.blank(column));
            }
            if !changes.clear.is_empty() || !changes.set.is_empty() {
                keep.when.extend(ownership.through(link).map(|condition| Case { condition, changes }));
            }
        }
        keep
    }

    /// An invoice may have to show a name and an address, so those are left for the review.
    fn must_go(&self, table: &TableOutline, column: &ColumnOutline, why: Why) -> bool {
        let is_personal = if self.ownership.is_person(table) {
            let is_id = self.ownership.people.id_columns().any(|id| ptr::eq(id, column));
            let is_text = column.is_text || column.is_untyped || column.type_family == "json";
            is_id || column.is_personal_detail() || column.is_name() || (is_text && !column.is_required)
        } else if why == Why::Needed {
            column.is_personal_detail()
        } else {
            column.is_contact_or_secret()
        };
        is_personal && self.can_change(table, column) && (column.is_text || column.is_untyped || !column.is_required)
    }
}

impl Changes {
    fn blank(&mut self, column: &ColumnOutline) {
        let name = column.name.clone();
        if column.is_required {
            // A constant could collide in an index of several columns, and would join people in a column of ids.
            self.set
                .insert(name, if names::is_own_email(&column.name) { "{unique}@example.invalid" } else { "{unique}" });
        } else if !self.clear.contains(&name) {
            self.clear.push(name);
        }
    }
}
