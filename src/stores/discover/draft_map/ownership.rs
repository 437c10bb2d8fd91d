//! Decides which links make a row a person's own, and writes the conditions that follow them.

use std::collections::BTreeMap;
use std::ptr;

use super::links::{self, Link, listed};
use super::names;
use super::people::People;
use crate::base::sql::identifier;
use crate::stores::api::{ColumnOutline, OnDelete, TableOutline};

pub struct Ownership<'t> {
    pub tables: &'t [TableOutline],
    pub people: People<'t>,
    links: BTreeMap<&'t str, Vec<Link<'t>>>,
    /// For each table whose rows are people's own.
    owners: BTreeMap<&'t str, Owners<'t>>,
}

#[derive(Default)]
pub struct Owners<'t> {
    /// A row is the subject's if any of these leads to them, and shared if another leads to someone else.
    pub links: Vec<Link<'t>>,
    /// Decides for a row that has none of `links` set, such as an assistant's reply in someone's thread.
    pub fallback: Option<Link<'t>>,
}

impl<'t> Owners<'t> {
    pub fn all(&self) -> impl Iterator<Item = &Link<'t>> {
        self.links.iter().chain(&self.fallback)
    }
}

pub fn any_of(conditions: impl IntoIterator<Item = String>) -> Option<String> {
    conditions.into_iter().reduce(|one, other| format!("{one} OR {other}"))
}

impl<'t> Ownership<'t> {
    pub fn new(tables: &'t [TableOutline], people: People<'t>) -> Self {
        let links = tables.iter().map(|table| (&*table.name, links::of(table, tables, &people))).collect();
        let mut generation = vec![(&*people.table.name, Owners::default())];
        let mut ownership = Self { tables, people, links, owners: BTreeMap::new() };
        // Work outwards from the people, so that the nearest owner wins: a vote belongs to its voter, although it also
        // points at someone else's review.
        while !generation.is_empty() {
            ownership.owners.extend(generation);
            let undecided = tables.iter().filter(|table| ownership.owners(table).is_none());
            generation = undecided.filter_map(|table| Some((&*table.name, ownership.find_owners(table)?))).collect();
        }
        for table in tables {
            let fallback = ownership.find_fallback(table);
            ownership.owners.entry(&table.name).and_modify(|owners| owners.fallback = fallback);
        }
        ownership
    }

    pub fn links(&self, table: &TableOutline) -> &[Link<'t>] {
        &self.links[&*table.name]
    }

    pub fn owners(&self, table: &TableOutline) -> Option<&Owners<'t>> {
        self.owners.get(&*table.name)
    }

    pub fn is_root(&self, table: &TableOutline) -> bool {
        ptr::eq(table, self.people.table)
    }

    /// Whether each row stands for a person, as in `users`, and in `profiles` that have the same key.
    pub fn is_person(&self, table: &TableOutline) -> bool {
        let is_by_key = |link: &Link| link.path.is_empty() && table.primary_key == [&*link.columns[0].name];
        self.is_root(table)
            || self
                .owners(table)
                .is_some_and(|owners| owners.links.iter().any(|link| is_by_key(link) && self.is_root(link.parent)))
    }

    /// Whether the link makes the row a part of the parent, or the person's own. `updated_by` only mentions someone.
    fn is_owning(&self, table: &TableOutline, link: &Link) -> bool {
        if self.owners(link.parent).is_none() || ptr::eq(link.parent, table) || table.is_of_teams() {
            return false;
        }
        let role = link.role();
        let is_a_teams = table.team_column().is_some();
        // A team's totals may hold a member's API key, and are still the team's.
        if is_a_teams && !self.is_person(link.parent) && !link.is_named && link.on_delete.is_none() {
            return false;
        }
        // If a row need not be in a team, `shared` tells a team's rows from a person's own.
        let is_always_a_teams = table.team_column().is_some_and(|team| team.is_required);
        if is_always_a_teams && self.is_person(link.parent) && self.is_teams_if_in_one(table, link) {
            return false;
        }
        if self.is_person(link.parent) && !link.is_named && names::is_actor(&role) {
            return names::is_creator(&role) && table.is_of_conversations() && !is_a_teams && !self.has_party(table);
        }
        match link.on_delete {
            Some(OnDelete::Clear) => table.is_of_accounts(),
            Some(OnDelete::Cascade) => true,
            Some(OnDelete::Restrict) => {
                link.is_required() || link.is_named || names::is_party(&role) || table.is_of_accounts()
            }
            None => link.is_named || !names::is_actor(&role),
        }
    }

    /// Whether a row with this link to a person is the team's if it is in one, as a project is and a message is not.
    fn is_teams_if_in_one(&self, table: &TableOutline, link: &Link) -> bool {
        let role = link.role();
        let is_personal_role = link.is_named || (names::is_party(&role) && !names::is_owner(&role));
        (table.is_of_common_work() || !is_personal_role) && table.primary_key != [&*role] && !table.is_of_accounts()
    }

    /// Whether a column names a person as more than the one who made or changed the row.
    fn has_party(&self, table: &TableOutline) -> bool {
        self.links(table).iter().any(|link| self.is_person(link.parent) && !names::is_actor(&link.role()))
    }

    fn find_owners(&self, table: &TableOutline) -> Option<Owners<'t>> {
        let all = self.links(table);
        let strength = |link: &Link| {
            (link.path.is_empty(), link.on_delete.is_some(), link.is_named || self.is_person(link.parent))
        };
        let strongest = all.iter().filter(|link| self.is_owning(table, link)).map(strength).max()?;
        // A foreign key counts for more than a guess. But any column that names a person may name the row's author.
        let may_be_author = |link: &Link| {
            let role = link.role();
            let is_author = !names::is_actor(&role) || (names::is_creator(&role) && !self.has_party(table));
            self.is_person(link.parent) && link.path.is_empty() && is_author
        };
        let is_owner = |link: &&Link| {
            let (is_column, is_declared, is_named) = strength(link);
            let is_as_strong =
                (is_column, is_declared) == (strongest.0, strongest.1) && (is_declared || is_named == strongest.2);
            (self.is_owning(table, link) && is_as_strong) || may_be_author(link)
        };
        Some(Owners { links: all.iter().filter(is_owner).cloned().collect(), fallback: None })
    }

    fn find_fallback(&self, table: &TableOutline) -> Option<Link<'t>> {
        let owners = self.owners(table)?;
        let may_name_nobody = owners.links.iter().all(|link| self.is_person(link.parent) && !link.is_required());
        if self.is_root(table) || !may_name_nobody {
            return None;
        }
        let is_container = |link: &&Link| {
            link.is_named
                && self.is_owning(table, link)
                && !self.is_person(link.parent)
                && !self.depends_on(link.parent, table)
        };
        self.links(table).iter().filter(is_container).max_by_key(|link| link.is_required()).cloned()
    }

    fn depends_on(&self, child: &TableOutline, ancestor: &TableOutline) -> bool {
        ptr::eq(child, ancestor)
            || self.owners(child).is_some_and(|owners| owners.all().any(|link| self.depends_on(link.parent, ancestor)))
    }

    /// A condition that is true of the subject's rows, shared or not.
    pub fn condition(&self, table: &TableOutline) -> Option<String> {
        if self.is_root(table) {
            return Some(is_subject(self.people.subject));
        }
        let owners = self.owners(table)?;
        // An alias is a subject too, and the table may have the address of someone who has no account.
        if let ([only], None) = (&owners.links[..], &owners.fallback)
            && only.on_delete.is_none()
            && self.people.aliases.iter().any(|alias| ptr::eq(*alias, only.parent_columns[0]))
        {
            return Some(holds_subject(only));
        }
        let fallback = owners.fallback.iter().filter_map(|link| Some(if_unset(&owners.links, &self.through(link)?)));
        any_of(owners.links.iter().filter_map(|link| self.through(link)).chain(fallback))
    }

    /// A condition that is true of the rows whose link leads to the subject.
    pub fn through(&self, link: &Link) -> Option<String> {
        if matches!(link.parent_columns[..], [key] if ptr::eq(key, self.people.subject)) {
            return Some(holds_subject(link));
        }
        Some(has_parent_where(link, &self.condition(link.parent)?))
    }

    /// A condition that is true of those of the subject's rows that are someone else's too.
    pub fn shared(&self, table: &TableOutline) -> Option<String> {
        let owners = self.owners(table)?;
        let mut ways = Vec::new();
        if owners.links.len() > 1 {
            ways.extend(owners.links.iter().filter_map(|link| self.leads_elsewhere(link)));
        }
        // The parts of a shared row stay with it.
        let with_parent = |link: &Link| Some(has_parent_where(link, &self.shared(link.parent)?));
        ways.extend(owners.links.iter().filter_map(with_parent));
        ways.extend(owners.fallback.iter().filter_map(|link| Some(if_unset(&owners.links, &with_parent(link)?))));
        let may_be_a_teams = |link: &Link| self.is_person(link.parent) && self.is_teams_if_in_one(table, link);
        if let Some(team) =
            table.team_column().filter(|_| owners.links.iter().all(may_be_a_teams) && !self.is_root(table))
        {
            ways.push(format!("{} IS NOT NULL", identifier(&team.name)));
        }
        if !self.is_person(table) {
            ways.extend(self.tables.iter().filter_map(|members| self.has_other_member(table, members)));
        }
        any_of(ways)
    }

    fn leads_elsewhere(&self, link: &Link) -> Option<String> {
        let value = if link.path.is_empty() { identifier(&link.columns[0].name) } else { link.expression.clone() };
        // Without a foreign key, an application may write an empty text for nobody.
        let is_set = if link.on_delete.is_none() && link.columns[0].is_text { "<> ''" } else { "IS NOT NULL" };
        Some(format!("({value} {is_set} AND ({}) IS NOT TRUE)", self.through(link)?))
    }

    /// If `members` joins people to the rows of `table`: a condition that it joins anyone but the subject.
    fn has_other_member(&self, table: &TableOutline, members: &TableOutline) -> Option<String> {
        let mut links = self.links(members).iter().filter(|link| members.is_of_memberships() && link.path.is_empty());
        let member = links.clone().find(|link| self.is_person(link.parent) && !names::is_actor(&link.role()))?;
        let group =
            links.find(|link| ptr::eq(link.parent, table) && link.is_comparable() && link.columns.len() == 1)?;
        let key = listed(&group.parent_columns);
        Some(format!(
            "{key} IN (SELECT {} FROM {} WHERE {})",
            group.expression,
            members.sql_name,
            self.leads_elsewhere(member)?
        ))
    }
}

fn if_unset(links: &[Link], condition: &str) -> String {
    let are_null = String::from_iter(links.iter().map(|link| format!("{} IS NULL AND ", link.expression)));
    format!("({are_null}{condition})")
}

fn has_parent_where(link: &Link, condition: &str) -> String {
    let cast = |sql: &str| if link.is_comparable() { sql.to_owned() } else { format!("CAST({sql} AS TEXT)") };
    let key = cast(&listed(&link.parent_columns));
    format!("{} IN (SELECT {key} FROM {} WHERE {condition})", cast(&link.expression), link.parent.sql_name)
}

fn holds_subject(link: &Link) -> String {
    if link.path.is_empty() { is_subject(link.columns[0]) } else { format!("{} = :subject", link.expression) }
}

fn is_subject(column: &ColumnOutline) -> String {
    let name = identifier(&column.name);
    if column.is_untyped { format!("CAST({name} AS TEXT) = :subject") } else { format!("{name} = :subject") }
}
