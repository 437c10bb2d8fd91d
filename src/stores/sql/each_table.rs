//! Expands a map's `each_table` into an entry for each table that it covers.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::bind::Rules;
use super::bound_map::BoundMap;
use super::catalog::{ForeignKey, Table};
use super::database::Binder;
use super::syntax::bracketed;
use super::syntax::names;
use super::syntax::shape::Shape;
use crate::base::sql::{column_list, identifier};
use crate::stores::api::OnDelete;
use crate::stores::map::copies::CopiedTo;
use crate::stores::map::each_table::{EachTable, Part, Variant};
use crate::stores::map::records::OneOrSeveral;
use crate::stores::map::{Parent, Rule};

/// A table that a part's rows may belong to.
struct Whole<'a> {
    table: &'a Table,
    display_name: &'a str,
    rule: &'a Rule,
    /// The foreign keys to it from the tables whose rows name their own subject.
    named_children: Vec<&'a ForeignKey>,
}

/// Adds an entry to `rules` for each table that `each` covers. Tables that the map names explicitly
/// keep their entries.
pub fn add_rules<D: Binder>(
    db: &D,
    map: &mut BoundMap<D::State>,
    each: &EachTable,
    missing_tables: &[&str],
    rules: &mut Rules,
) -> Result<()> {
    let stated = BTreeSet::from_iter(rules.keys().cloned());
    let mut tables = db.tables_named_by(map, &each.named_by)?;
    if let Some(query) = &each.also_named_by
        && !missing_tables.iter().any(|table| D::DIALECT.has_token(query, table))
    {
        tables.extend(db.tables_named_by(map, query)?);
        tables.sort_by_key(|table| table.name.clone());
        tables.dedup_by_key(|table| table.name.clone());
    }
    tables.retain(|table| !stated.contains(&table.name) && db.require_mappable(table).is_ok());
    let (with_subject, others): (Vec<_>, Vec<_>) = tables.iter().partition(|table| has_subject(each, table));

    for table in &with_subject {
        let mut rule = rule_for(each, table, is_subjects(each));
        rule.unowned.clone_from(&each.unowned);
        if let Some(column) = &each.id_column {
            rule = rule.named_by(vec![column.clone()]);
        }
        // A column that has a parent's values has no subject's id.
        if rule.owned_via.as_ref().is_some_and(|edge| edge.field == [&*each.subject_column]) {
            rule.condition = None;
            rule.unowned = None;
        }
        for (position, variant) in each.variants.iter().enumerate() {
            let has_name = variant.table.as_ref().is_none_or(|name| name == db.display_name(map, table));
            if !has_name || table.spelled(&variant.columns).is_err() {
                continue;
            }
            if variant.or_where.is_some() {
                // The widened `where` no longer shows how to list the subjects.
                map.listings.add_plain_where(table, &Shape::of(D::DIALECT, &is_subjects(each)));
            }
            let lookup = format!("lookup_{position}_of_table_{}", rules.len());
            add_variant(db, map, variant, table, &lookup, &mut rule)?;
        }
        rules.insert(table.name.clone(), rule);
    }
    if each.with_children {
        for table in others {
            if let Some(rule) = child_rule(db, map, each, table, &with_subject) {
                rules.insert(table.name.clone(), rule);
            }
        }
    }
    for part in &each.parts {
        let Some(table) = db.find_table(map, &part.table).filter(|table| !stated.contains(&table.name)) else {
            continue;
        };
        let mut wholes = Vec::new();
        for (name, rule) in rules.iter().filter(|(name, _)| **name != table.name) {
            let table = db.catalog().get(name)?;
            let children = with_subject.iter().flat_map(|child| db.catalog().keys_of(child));
            let named_children = children.filter(|key| key.parent.name == table.name).collect();
            wholes.push(Whole { table, display_name: db.display_name(map, table), rule, named_children });
        }
        let is_other_applications = |other: &Rc<Table>| {
            let in_other_schema = db.display_name(map, other).split_once('.').map(|(_, name)| name);
            let prefix = part.shared_with.as_deref();
            other.name != table.name
                && in_other_schema.zip(prefix).is_some_and(|(name, prefix)| name.starts_with(prefix))
        };
        let has_other_writer = db.catalog().tables.values().any(is_other_applications);
        if let Some(mut rule) = part_rule(each, part, table, wholes, has_other_writer) {
            if let (Some(unowned), Some(further)) = (&mut rule.unowned, &part.also_unowned)
                && db.compiles(map, &format!("SELECT 1 FROM {} WHERE {further}", table.sql_name))
            {
                *unowned = format!("{unowned} OR {further}");
            }
            rules.insert(table.name.clone(), rule);
        }
        if has_subject(each, table) {
            map.listings.add_plain_where(table, &Shape::of(D::DIALECT, &is_subjects(each)));
        }
    }
    match &each.also {
        Some(further) => add_rules(db, map, further, missing_tables, rules),
        None => Ok(()),
    }
}

/// Adds a variant to a table's entry, and declares its lookup under the name `lookup`.
fn add_variant<D: Binder>(
    db: &D,
    map: &mut BoundMap<D::State>,
    variant: &Variant,
    table: &Table,
    lookup: &str,
    rule: &mut Rule,
) -> Result<()> {
    let parent = db.catalog().keys_of(table).next().map_or(table, |key| &key.parent);
    let filled = |sql: &String| {
        sql.replace("{lookup}", lookup)
            .replace("{table}", &table.sql_name)
            .replace("{row}", &table.alias)
            .replace("{parent}", &parent.sql_name)
    };
    if let Some(query) = variant.lookup.as_ref().map(filled) {
        let names = names::resolve(D::DIALECT, &query, None, &|relation| db.columns_of(map, relation));
        db.declare_lookup(map, lookup, &query, &names)?;
    }
    rule.condition = any_of(rule.condition.take().into_iter().chain(variant.or_where.as_ref().map(filled)));
    rule.shared = any_of(rule.shared.take().into_iter().chain(variant.shared.as_ref().map(filled)));
    rule.unowned = any_of(rule.unowned.take().into_iter().chain(variant.unowned.as_ref().map(filled)));
    for place in &variant.copied_to {
        rule.copied_to.push(CopiedTo { condition: place.condition.as_ref().map(filled), ..place.clone() });
    }
    Ok(())
}

fn any_of(conditions: impl Iterator<Item = String>) -> Option<String> {
    conditions.reduce(|one, other| format!("{one} OR {other}"))
}

fn rule_for(each: &EachTable, table: &Table, condition: String) -> Rule {
    let has_column = |name: &str| table.column(name).is_some();
    let time = |name: &String| match &each.times_in {
        Some(json) => has_column(json).then(|| format!("{json} ->> '{name}'")),
        None => has_column(name).then(|| format!("CAST({name} AS TEXT)")),
    };
    let times = Vec::from_iter(each.times.iter().filter_map(time));
    let key = if table.primary_key.len() == 1 { table.primary_key.clone() } else { Vec::new() };
    let may_expire = each.expiring_keys.as_ref().is_none_or(|keys| key.iter().any(|column| keys.contains(column)));
    let mut rule = Rule::default().named_by(key);
    rule.condition = Some(condition);
    rule.time = (!times.is_empty()).then(|| OneOrSeveral::One(format!("coalesce({}, NULL)", times.join(", "))));
    rule.expires = (!may_expire).then_some(false);
    rule.owned_via = each.owned_via.clone().filter(|edge| has_column(&edge.field.join(".")));
    rule.secret = each.secret.iter().filter(|column| has_column(column)).cloned().collect();
    rule
}

/// The entry for a table without the subject's column, if a foreign key leads from it to one of `parents`.
fn child_rule<D: Binder>(
    db: &D,
    map: &BoundMap<D::State>,
    each: &EachTable,
    table: &Table,
    parents: &[&Rc<Table>],
) -> Option<Rule> {
    let mut keys = db.catalog().keys_of(table).filter(|key| key.on_delete != OnDelete::Clear);
    let key = keys.find(|key| parents.iter().any(|parent| parent.name == key.parent.name))?;
    let condition = format!(
        "({}) IN (SELECT {} FROM {} WHERE {})",
        column_list(&table.alias, &key.child_columns),
        column_list(&key.parent.alias, &key.parent_columns),
        key.parent.sql_name,
        is_subjects(each)
    );
    let on = key.child_columns.iter().cloned().zip(key.parent_columns.iter().cloned()).collect();
    let parent = Parent { table: db.display_name(map, &key.parent).to_owned(), on };
    Some(rule_for(each, table, condition).belonging_to(parent))
}

/// A part's row that names no subject belongs to the subject of its parent row. If several tables could be the
/// parent, the entry gets no `belongs_to`. Erasing one of their records then reports the part's rows as left.
fn part_rule(
    each: &EachTable,
    part: &Part,
    table: &Table,
    mut wholes: Vec<Whole<'_>>,
    has_other_writer: bool,
) -> Option<Rule> {
    table.spelled(part.on.keys()).ok()?;
    wholes.retain(|whole| match &part.of {
        Some(name) => name == whole.display_name,
        None => whole.rule.id_columns().iter().eq(part.on.values()),
    });
    let has_subject = has_subject(each, table);
    let if_unnamed = if has_subject { format!("{} AND ", names_nobody(each)) } else { String::new() };
    let own_columns = identifiers(part.on.keys());
    let parent_columns = identifiers(part.on.values());
    let through_parent = |Whole { table, rule, .. }: &Whole<'_>| {
        let parents = format!("SELECT {parent_columns} FROM {} WHERE {}", table.sql_name, rule.condition.as_ref()?);
        Some(format!("{if_unnamed}({own_columns}) IN ({parents})"))
    };
    let ways = has_subject.then(|| is_subjects(each)).into_iter().chain(wholes.iter().filter_map(through_parent));
    let Some(condition) = any_of(ways) else {
        return Some(Rule::default().named_by(part.on.keys().cloned().collect()));
    };
    let mut rule = rule_for(each, table, condition);
    let lacks_owner = Vec::from_iter(wholes.iter().map(|whole| has_no_owner_in(each, whole, part, table)));
    rule.unowned = (!wholes.is_empty()).then(|| format!("{if_unnamed}{}", lacks_owner.join(" AND ")));
    let has_shared_parent = any_of(wholes.iter().filter_map(|whole| has_shared_parent_in(each, whole, part, table)));
    rule.shared = has_shared_parent.map(|condition| format!("{if_unnamed}({condition})"));
    if has_other_writer && has_subject {
        // Only a parent row shows that a row is this application's.
        let lacks_parent = |whole: &Whole<'_>| {
            let join = join_to_parent(whole, part, table);
            format!(" AND NOT EXISTS (SELECT 1 FROM {} WHERE {join})", whole.table.sql_name)
        };
        let may_be_anothers = is_subjects(each) + &String::from_iter(wholes.iter().map(lacks_parent));
        rule.shared = any_of(rule.shared.take().into_iter().chain([may_be_anothers]));
    }
    if let [whole] = &wholes[..] {
        rule.belongs_to = Some(Parent { table: whole.display_name.to_owned(), on: part.on.clone() });
        rule.orphans = part.orphans.clone();
    }
    Some(rule)
}

/// A condition on a part's table: the row's parent in `whole` is also someone else's, or has a child that is.
fn has_shared_parent_in(each: &EachTable, whole: &Whole<'_>, part: &Part, table: &Table) -> Option<String> {
    let has_strangers_child = |key: &&ForeignKey| {
        let subject = format!("child.{}", identifier(&each.subject_column));
        let join = key.join(&whole.table.alias, "child");
        let children = &key.child.sql_name;
        format!("EXISTS (SELECT 1 FROM {children} AS child WHERE {join} AND {subject} <> :subject AND {subject} <> '')")
    };
    let is_shared =
        any_of(whole.rule.shared.iter().cloned().chain(whole.named_children.iter().map(has_strangers_child)))?;
    let join = join_to_parent(whole, part, table);
    Some(format!("EXISTS (SELECT 1 FROM {} WHERE {join} AND ({is_shared}))", whole.table.sql_name))
}

fn join_to_parent(whole: &Whole<'_>, part: &Part, table: &Table) -> String {
    let equals = |(own, its): (&String, &String)| format!("{} = {}", whole.table.qualified(its), table.qualified(own));
    Vec::from_iter(part.on.iter().map(equals)).join(" AND ")
}

/// A condition on a part's table: the row has no parent in `whole` that has an owner.
fn has_no_owner_in(each: &EachTable, whole: &Whole<'_>, part: &Part, table: &Table) -> String {
    let join = join_to_parent(whole, part, table);
    let unowned = whole.rule.unowned.clone().unwrap_or_else(|| names_nobody(each));
    format!("NOT EXISTS (SELECT 1 FROM {} WHERE {join} AND NOT ({unowned}))", whole.table.sql_name)
}

fn has_subject(each: &EachTable, table: &Table) -> bool {
    table.column(&each.subject_column).is_some()
}

fn is_subjects(each: &EachTable) -> String {
    let subject = each.subject.as_deref().map_or_else(|| identifier(&each.subject_column), bracketed);
    each.condition.clone().unwrap_or(format!("{subject} = :subject"))
}

fn names_nobody(each: &EachTable) -> String {
    format!("coalesce({}, '') = ''", identifier(&each.subject_column))
}

fn identifiers<'a>(columns: impl Iterator<Item = &'a String>) -> String {
    Vec::from_iter(columns.map(|column| identifier(column))).join(", ")
}
