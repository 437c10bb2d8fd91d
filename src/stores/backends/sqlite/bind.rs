//! Fits a map to the tables that a file has now.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};

use super::compile::{self, Read};
use super::conditions::Conditions;
use super::foreign_keys::ForeignKey;
use super::lookups::Lookups;
use super::overwrite::{self, Overwrite};
use super::schema_fingerprint::Fingerprint;
use super::session::Session;
use super::table::{Table, column_list};
use crate::base::text::quoted;
use crate::ledger::attachments::Attachment;
use crate::sqlite_file::identifier;
use crate::stores::api::session::OnDelete;
use crate::stores::map::each_table::{EachTable, Whole};
use crate::stores::map::{Map, Parent, Rule, invalid};
use crate::stores::sql::listings::Listings;
use crate::stores::sql::syntax::{self, bracketed};

#[derive(Default)]
pub struct Fitted {
    pub project: String,
    pub pattern: Option<String>,
    pub lookups: Lookups,
    /// By the names that the file spells.
    pub tables: BTreeMap<String, Mapped>,
    pub out_of_reach: Vec<String>,
    pub fingerprint: Fingerprint,
    pub listings: Listings,
}

/// A table that the map names.
pub struct Mapped {
    pub rule: Rule,
    /// What its `where` reads.
    pub reads: BTreeSet<Read>,
    pub belongs_to: Option<ForeignKey>,
    pub conditions: Conditions,
    pub overwrite: Option<Overwrite>,
}

impl Fitted {
    pub fn new(session: &Session, store: &Attachment, map: Map) -> Result<Self> {
        let mut fitted = Self {
            listings: Listings::stated_in(&map),
            project: store.project_id.clone(),
            pattern: map.pattern,
            out_of_reach: map.out_of_reach,
            ..Self::default()
        };
        for (name, query) in &map.lookups {
            let reads = fitted
                .require_own_columns(session, query)
                .and_then(|()| fitted.lookups.declare(session, &store.name, name, query))
                .with_context(|| format!("lookup {}", quoted(name)))?;
            fitted.fingerprint.note(query, &reads);
        }
        let mut rules = BTreeMap::new();
        for (name, rule) in map.tables {
            match session.table(&name) {
                Some(table) => _ = rules.insert(table.info.name.clone(), rule),
                None => ensure!(rule.optional, invalid(format!("it has no table {}", quoted(&name)))),
            }
        }
        match &map.each_table {
            Some(each) => fitted.add_each_table(session, each, &mut rules)?,
            None => ensure!(!rules.is_empty(), invalid("it has none of the map's tables")),
        }
        for (name, mut rule) in rules {
            let table = &session.tables[&name];
            // Another version of a library may lack the column, and is erased all the same.
            rule.time.take_if(|time| store.preset.is_some() && fitted.compile(session, table, time).is_err());
            rule.record_id.take_if(|columns| store.preset.is_some() && require_columns(table, columns).is_err());
            fitted.listings.add_table(&table.sql_name(), &rule);
            let mapped = fitted.fit(session, table, rule);
            fitted.tables.insert(name.clone(), mapped.with_context(|| format!("table {}", quoted(&name)))?);
        }
        if store.preset.is_some() {
            // It may read a table that is optional.
            let mut listings = std::mem::take(&mut fitted.listings);
            listings.retain_subjects(|query| fitted.compile_query(session, query).is_ok());
            fitted.listings = listings;
        } else {
            for (key, query) in [("aliases", &map.aliases), ("subjects", &map.subjects), ("names", &map.names)] {
                let Some(query) = query else { continue };
                fitted.compile_query(session, query).with_context(|| format!("\"{key}\""))?;
            }
            fitted.fingerprint.note_layouts(session);
        }
        if let Some(earlier) = &store.fingerprint {
            fitted.fingerprint.require_same_meaning(&serde_json::from_str(earlier)?)?;
        }
        Ok(fitted)
    }

    fn add_each_table(
        &mut self,
        session: &Session,
        each: &EachTable,
        rules: &mut BTreeMap<String, Rule>,
    ) -> Result<()> {
        let sql = format!("SELECT * FROM {}", bracketed(&each.named_by));
        session.compile(&sql)?;
        let names: Vec<String> =
            session.timed(|| session.db.prepare(&sql)?.query_map([], |row| row.get(0))?.collect())?;
        let unmapped =
            names.iter().filter(|name| !rules.contains_key(*name)).filter_map(|name| session.tables.get(name));
        let (owned, others): (Vec<_>, Vec<_>) =
            unmapped.partition(|table| table.column(&each.subject_column).is_some());
        let by_subject = each.by_subject();
        let stated = BTreeSet::from_iter(rules.keys().cloned());
        let key = |table: &Table| if table.primary_key.len() == 1 { table.primary_key.clone() } else { Vec::new() };
        let rule = |table: &Table, condition| each.rule(condition, key(table), |column| table.column(column).is_some());
        for table in &owned {
            rules.insert(table.info.name.clone(), rule(table, by_subject.clone()));
        }
        for table in others.into_iter().filter(|_| each.with_children) {
            let leads_to_owner = |key: &&ForeignKey| {
                key.child == table.info.name
                    && key.tie != OnDelete::Clear
                    && owned.iter().any(|parent| parent.info.name == key.parent)
            };
            let Some(key) = session.foreign_keys.iter().find(leads_to_owner) else { continue };
            let parent = identifier(&key.parent);
            let condition = format!(
                "({}) IN (SELECT {} FROM {parent} WHERE {by_subject})",
                column_list(&table.sql_name(), &key.child_columns),
                column_list(&parent, &key.parent_columns)
            );
            let on = key.child_columns.iter().cloned().zip(key.parent_columns.iter().cloned()).collect();
            let parent = Parent { table: key.parent.clone(), on };
            rules.insert(table.info.name.clone(), rule(table, condition).belonging_to(parent));
        }
        for part in &each.parts {
            let Some(table) = session.table(&part.table).filter(|table| !stated.contains(&*table.name)) else {
                continue;
            };
            let others = rules.iter().filter(|(name, _)| **name != *table.name);
            let wholes = Vec::from_iter(others.map(|(name, rule)| Whole { name, sql_name: identifier(name), rule }));
            let has_column = |column: &str| table.column(column).is_some();
            rules.extend(
                each.part_rule(part, key(table), has_column, &wholes).map(|rule| (table.info.name.clone(), rule)),
            );
            if has_column(&each.subject_column) {
                self.listings.add_table(&table.sql_name(), &rule(table, by_subject.clone()));
            }
        }
        Ok(())
    }

    fn fit(&mut self, session: &Session, table: &Table, mut rule: Rule) -> Result<Mapped> {
        let ids: Vec<Read> = rule.id_columns().iter().map(|column| (table.info.name.clone(), column.clone())).collect();
        require_columns(table, &[rule.id_columns(), rule.record_columns(), &rule.secret].concat())?;
        rule.name_records_by(if table.primary_key.is_empty() { &table.key } else { &table.primary_key });
        let overwrite = rule.keep.as_mut().map(|keep| overwrite::fit(session, table, keep)).transpose()?.flatten();
        self.fingerprint.note(&column_list(&table.sql_name(), rule.id_columns()), &ids);
        for condition in [&rule.shared, &rule.unowned, &rule.orphans, &rule.time].into_iter().flatten() {
            self.compile(session, table, condition)?;
        }
        let mut reads = BTreeSet::new();
        if let Some(condition) = &rule.condition {
            let compiled = self.compile(session, table, condition)?;
            let is_subject = |name: &String| name == ":subject" || (name == ":pattern" && self.pattern.is_some());
            ensure!(
                compiled.parameters.iter().any(is_subject),
                invalid("its \"where\" does not use the subject")
                    .hint("compare a column with :subject, without quotes")
            );
            reads.extend(compiled.reads);
        }
        let belongs_to = rule.belongs_to.as_ref().map(|parent| tie_to(session, table, parent)).transpose()?;
        let parents = session.foreign_keys.iter().filter(|key| key.child == table.info.name).chain(&belongs_to);
        let mut conditions = Conditions::new(table, &rule, &reads, &self.lookups.sources(&reads), parents.collect());
        // A row that an erasure has left on purpose is not one that it might have missed.
        if let (Some(keep), Some(without_subject)) = (&rule.keep, &mut conditions.without_subject) {
            *without_subject = format!("({without_subject} AND NOT {})", overwrite::is_done(keep));
        }
        Ok(Mapped { rule, reads, belongs_to, conditions, overwrite })
    }

    fn compile_query(&mut self, session: &Session, query: &str) -> Result<()> {
        let compiled = session.compile(&format!("{}SELECT * FROM {}", self.lookups.prefix, bracketed(query)))?;
        self.require_own_columns(session, query)?;
        self.fingerprint.note(query, &compiled.reads);
        Ok(())
    }

    fn compile(&mut self, session: &Session, table: &Table, condition: &str) -> Result<compile::Compiled> {
        let query = format!("SELECT 1 FROM {} WHERE {}", table.sql_name(), bracketed(condition));
        let compiled = session.compile(&format!("{}{query}", self.lookups.prefix))?;
        self.require_own_columns(session, condition)?;
        self.fingerprint.note(&query, &compiled.reads);
        Ok(compiled)
    }

    /// `a IN (SELECT a FROM t)` compiles though `t` has no `a`, and is then true for every row.
    fn require_own_columns(&self, session: &Session, sql: &str) -> Result<()> {
        for subquery in syntax::in_selects(sql) {
            let alone = session.compile(&format!("{}{}", self.lookups.prefix, subquery.query));
            let message = alone.err().map(|error| error.to_string()).unwrap_or_default();
            let missing = message.strip_prefix("no such column: ").and_then(|rest| rest.split(" - ").next());
            let unquoted = |name| str::trim_matches(name, ['"', '`']);
            if missing.map(unquoted) == Some(unquoted(subquery.column)) {
                bail!(invalid(format!("the table of a subquery has no column {}", quoted(unquoted(subquery.column)))));
            }
        }
        Ok(())
    }
}

fn require_columns(table: &Table, columns: &[String]) -> Result<()> {
    match columns.iter().find(|column| table.column(column).is_none() && *column != "rowid") {
        Some(column) => bail!(invalid(format!("no such column: {column}"))),
        None => Ok(()),
    }
}

fn tie_to(session: &Session, child: &Table, Parent { table, on }: &Parent) -> Result<ForeignKey> {
    let parent =
        session.table(table).ok_or_else(|| invalid(format!("it belongs to {}, which is no table", quoted(table))))?;
    let (child_columns, parent_columns): (Vec<_>, Vec<_>) = on.clone().into_iter().unzip();
    require_columns(child, &child_columns)?;
    require_columns(parent, &parent_columns)?;
    let child = child.info.name.clone();
    let parent = parent.info.name.clone();
    Ok(ForeignKey { child, child_columns, parent, parent_columns, tie: OnDelete::Cascade })
}
