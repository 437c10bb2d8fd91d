//! Fits a map to the tables that a database has now.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use postgres::types::Type;

use super::catalog::{ForeignKey, Kind, Oid, Table, column_list};
use super::conditions::{Conditions, Setting};
use super::connection::identifier;
use super::options::Options;
use super::query::{Query, TYPES, select_any};
use super::reads::{Lookup, Read, Reads, Scope};
use super::schema_fingerprint::Fingerprint;
use super::session::Session;
use super::{id_types, overwrite, syntax};
use crate::base::text::quoted;
use crate::ledger::attachments::Attachment;
use crate::stores::api::session::OnDelete;
use crate::stores::map::each_table::{EachTable, Whole};
use crate::stores::map::{Map, Parent, Rule, invalid};
use crate::stores::sql::listings::Listings;
use crate::stores::sql::syntax::{self as sql_text, bracketed};

pub struct Fitted {
    pub project: String,
    pub options: Options,
    /// The store's own, and then the role's, where extensions keep their operators.
    pub schemas: Vec<String>,
    pub pattern: Option<String>,
    /// Goes before a query, and gives the lookups their names.
    pub prefix: String,
    lookups: Vec<Lookup>,
    pub tables: BTreeMap<Oid, Mapped>,
    pub out_of_reach: Vec<String>,
    pub fingerprint: Fingerprint,
    pub listings: Listings,
    is_preset: bool,
}

/// A table that the map names.
pub struct Mapped {
    /// With each `:subject` converted to the type that it is compared with.
    pub rule: Rule,
    /// What its `where` reads.
    pub reads: Reads,
    pub belongs_to: Option<ForeignKey>,
    pub conditions: Conditions,
}

impl Fitted {
    pub fn new(session: &Session, store: &Attachment, map: Map) -> Result<Self> {
        let options = Options::of(store)?;
        let mut fitted = Self {
            listings: Listings::stated_in(&map),
            project: store.project_id.clone(),
            schemas: [std::slice::from_ref(&options.schema), &session.schemas].concat(),
            options,
            pattern: map.pattern,
            prefix: String::new(),
            lookups: Vec::new(),
            tables: BTreeMap::new(),
            out_of_reach: map.out_of_reach,
            fingerprint: Fingerprint::default(),
            is_preset: store.preset.is_some(),
        };
        let mut rules = BTreeMap::new();
        let schema = quoted(&fitted.options.schema);
        for (name, rule) in map.tables {
            match fitted.table(session, &name) {
                Some(table) => _ = rules.insert(table.oid, rule),
                None => ensure!(rule.optional, invalid(format!("the schema {schema} has no table {}", quoted(&name)))),
            }
        }
        for (name, query) in &map.lookups {
            fitted.declare(session, name, query).with_context(|| format!("lookup {}", quoted(name)))?;
        }
        if let Some(each) = &map.each_table {
            fitted.add_each_table(session, each, &mut rules)?;
        }
        ensure!(!rules.is_empty(), invalid(format!("the schema {schema} has none of the map's tables")));
        for (oid, rule) in rules {
            let table = session.catalog.get(oid)?;
            fitted.listings.add_table(&table.sql_name(), &rule);
            let mapped = fitted.fit(session, table, rule).with_context(|| format!("table {}", quoted(&table.name)))?;
            fitted.tables.insert(oid, mapped);
        }
        for (key, query) in [("aliases", &map.aliases), ("subjects", &map.subjects), ("names", &map.names)] {
            let Some(query) = query.as_ref().filter(|_| store.preset.is_none()) else { continue };
            fitted
                .inspect(session, query, None)
                .and_then(|_| fitted.as_text(session, query))
                .with_context(|| format!("\"{key}\""))?;
        }
        if let Some(earlier) = &store.fingerprint {
            fitted.fingerprint.require_same_meaning(&serde_json::from_str(earlier)?)?;
        }
        Ok(fitted)
    }

    pub fn table<'s>(&self, session: &'s Session, name: &str) -> Option<&'s Table> {
        session.catalog.find(&self.options.schema, name)
    }

    /// The columns that its conditions find a subject by.
    pub fn reads(&self) -> BTreeSet<&Read> {
        self.tables.values().flat_map(|mapped| &mapped.reads.columns).collect()
    }

    /// Only a table of another schema is shown with it.
    pub fn shown<'n>(&self, full_name: &'n str) -> &'n str {
        full_name.strip_prefix(&self.options.schema).and_then(|rest| rest.strip_prefix('.')).unwrap_or(full_name)
    }

    fn declare(&mut self, session: &Session, name: &str, query: &str) -> Result<()> {
        ensure!(self.table(session, name).is_none(), invalid("the schema has a table of that name"));
        ensure!(
            sql_text::with_parameters(query, |name| (name.len() > 1).then(String::new)) == query,
            invalid("a lookup takes no parameter")
        );
        let sources = self.inspect(session, query, None)?.sources;
        let statement = self.compile(session, &format!("SELECT * FROM {} AS lookup", bracketed(query)))?;
        let columns = statement.columns().iter().map(|column| column.name().to_owned()).collect();
        let opening = if self.prefix.is_empty() { "WITH" } else { "," };
        let name = name.to_ascii_lowercase();
        // Merged into each query, it can use the indexes of the tables that it reads.
        self.prefix += &format!("{opening} {} AS NOT MATERIALIZED {} ", identifier(&name), bracketed(query));
        self.lookups.push(Lookup { name, columns, sources });
        Ok(())
    }

    fn add_each_table(&mut self, session: &Session, each: &EachTable, rules: &mut BTreeMap<Oid, Rule>) -> Result<()> {
        require_harmless(session, &each.named_by)?;
        let sql = format!(
            "SELECT DISTINCT name::text FROM {} AS named (name) WHERE name IS NOT NULL",
            bracketed(&each.named_by)
        );
        let names: Vec<String> = session.column(self, Query::new(&sql))?;
        let tables = names.iter().filter_map(|name| session.catalog.named(&self.options.schema, name));
        let unmapped = tables.filter(|table| !rules.contains_key(&table.oid) && require_table(table).is_ok());
        let (owned, others): (Vec<_>, Vec<_>) =
            unmapped.partition(|table| table.column(&each.subject_column).is_some());
        let stated = BTreeSet::from_iter(rules.keys().copied());
        let key = |table: &Table| Some(table.primary_key()).filter(|key| key.len() == 1).unwrap_or_default();
        let rule = |table: &Table, condition| each.rule(condition, key(table), |column| table.column(column).is_some());
        for table in &owned {
            rules.insert(table.oid, rule(table, each.by_subject()));
        }
        for table in others.into_iter().filter(|_| each.with_children) {
            let mut keys =
                session.catalog.foreign_keys.iter().filter(|key| key.child == table.oid && key.tie != OnDelete::Clear);
            let with_parent =
                |key: &ForeignKey| Some((key.clone(), *owned.iter().find(|parent| parent.oid == key.parent)?));
            let Some((key, parent)) = keys.find_map(with_parent) else { continue };
            let condition = format!(
                "({}) IN (SELECT {} FROM {} WHERE {})",
                column_list(&table.alias(), &key.child_columns),
                column_list(&parent.alias(), &key.parent_columns),
                parent.sql_name(),
                each.by_subject()
            );
            let on = key.child_columns.into_iter().zip(key.parent_columns).collect();
            rules.insert(table.oid, rule(table, condition).belonging_to(Parent { table: parent.name.clone(), on }));
        }
        for part in &each.parts {
            let Some(table) = self.table(session, &part.table).filter(|table| !stated.contains(&table.oid)) else {
                continue;
            };
            let mut wholes = Vec::new();
            for (&oid, rule) in rules.iter().filter(|(oid, _)| **oid != table.oid) {
                let whole = session.catalog.get(oid)?;
                wholes.push(Whole { name: self.shown(&whole.full_name), sql_name: whole.sql_name(), rule });
            }
            let has_column = |column: &str| table.column(column).is_some();
            rules.extend(each.part_rule(part, key(table), has_column, &wholes).map(|rule| (table.oid, rule)));
            if has_column(&each.subject_column) {
                self.listings.add_table(&table.sql_name(), &rule(table, each.by_subject()));
            }
        }
        Ok(())
    }

    fn fit(&mut self, session: &Session, table: &Table, mut rule: Rule) -> Result<Mapped> {
        if !rule.is_impersonal() {
            require_table(table)?;
        }
        spelled(table, &rule.secret)?;
        let ids = column_list(&table.alias(), &spelled(table, rule.id_columns())?);
        self.inspect(session, &ids, Some(table))?;
        spelled(table, rule.record_columns())?;
        rule.name_records_by(&table.primary_key());
        self.fit_time(session, table, &mut rule)?;
        if let Some(keep) = &mut rule.keep {
            overwrite::fit(session, self, table, keep)?;
        }
        let mut reads = Reads::default();
        if let Some(condition) = &rule.condition {
            let uses = |parameter| syntax::count(condition, parameter) > 0;
            ensure!(
                uses(":subject") || (uses(":pattern") && self.pattern.is_some()),
                invalid("its \"where\" does not use the subject")
                    .hint("compare a column with :subject, without quotes")
            );
            reads = self.inspect(session, condition, Some(table))?;
        }
        for condition in [&rule.shared, &rule.unowned, &rule.orphans].into_iter().flatten() {
            self.inspect(session, condition, Some(table))?;
        }
        let for_anyone = rule.condition.as_deref().and_then(syntax::for_anyone);
        for condition in
            [&mut rule.condition, &mut rule.shared, &mut rule.unowned, &mut rule.orphans].into_iter().flatten()
        {
            *condition = self.typed(session, table, condition)?;
        }
        let belongs_to = rule.belongs_to.as_ref().map(|parent| self.tie_to(session, table, parent)).transpose()?;
        let parents =
            session.catalog.foreign_keys.iter().filter(|key| key.child == table.oid).chain(&belongs_to).collect();
        let setting =
            Setting { catalog: &session.catalog, table, reads: &reads, for_anyone, parents, is_preset: self.is_preset };
        let mut conditions = setting.conditions(&rule);
        // A row that an erasure has left on purpose is not one that it might have missed.
        if let Some(is_done) = rule.keep.as_ref().map(|keep| overwrite::is_done(table, keep)) {
            conditions.without_subject.iter_mut().for_each(|condition| *condition += &format!(" AND NOT {is_done}"));
        }
        Ok(Mapped { rule, reads, belongs_to, conditions })
    }

    fn fit_time(&mut self, session: &Session, table: &Table, rule: &mut Rule) -> Result<()> {
        let Some(time) = rule.time.clone() else { return Ok(()) };
        if self.is_preset {
            // Another version of a library may lack the column, and is erased all the same.
            rule.time.take_if(|_| !syntax::names(&time).iter().any(|name| table.column(&name.text).is_some()));
            return Ok(());
        }
        self.inspect(session, &time, Some(table))?;
        let statement = self.compile(session, &format!("SELECT {} FROM {}", bracketed(&time), table.sql_name()))?;
        // `DEFAULT now()` fills such a column with the local time of whoever writes.
        ensure!(
            statement.columns().iter().all(|column| *column.type_() != Type::TIMESTAMP),
            invalid("its \"time\" is a timestamp without a time zone, so it is not clear which moment it means")
                .hint(format!("name the zone that the application writes in, as in {time} AT TIME ZONE 'UTC'"))
        );
        Ok(())
    }

    /// The query with all its columns as text.
    pub fn as_text(&self, session: &Session, query: &str) -> Result<String> {
        let query = bracketed(query);
        let width = self.compile(session, &format!("SELECT * FROM {query} AS listed"))?.columns().len();
        let list = |suffix| Vec::from_iter((0..width).map(|at| format!("value{at}{suffix}"))).join(", ");
        Ok(format!("SELECT {} FROM {query} AS listed ({})", list("::text"), list("")))
    }

    /// Checks what the server would let pass, and pins what the SQL reads.
    fn inspect(&mut self, session: &Session, sql: &str, about: Option<&Table>) -> Result<Reads> {
        require_harmless(session, sql)?;
        let scope = Scope { catalog: &session.catalog, schemas: &self.schemas, lookups: &self.lookups };
        // `a IN (SELECT a FROM t)` compiles though `t` has no `a`, and is then true for every row.
        for subquery in sql_text::in_selects(sql) {
            let inner = scope.reads(subquery.query, None);
            let column = syntax::unquoted(subquery.column);
            ensure!(
                inner.sources.is_empty() || inner.columns.iter().any(|read| read.column == column),
                invalid(format!("the table of a subquery has no column {}", quoted(&column)))
            );
        }
        let reads = scope.reads(sql, about);
        self.fingerprint.note(
            format!("{} {sql}", about.map(Table::sql_name).unwrap_or_default()),
            &reads.columns,
            self.is_preset,
        );
        Ok(reads)
    }

    /// Where the server cannot tell an id's type, it stays text.
    fn typed(&self, session: &Session, table: &Table, condition: &str) -> Result<String> {
        let compile = |condition: &str| self.compile(session, &select_any(table, [bracketed(condition)]));
        let probe = compile(&id_types::untyped(condition, TYPES.len() + 1));
        let types = probe.as_ref().map_or(&[][..], |probe| probe.params().get(TYPES.len()..).unwrap_or_default());
        let typed = id_types::typed(condition, types);
        if probe.is_err() || types.iter().any(|given| *given != Type::TEXT) {
            compile(&typed)?;
        }
        Ok(typed)
    }

    pub fn compile(&self, session: &Session, sql: &str) -> Result<postgres::Statement> {
        session.guarded(self, || session.db.prepare(&self.statement(sql), &TYPES))
    }

    fn tie_to(&self, session: &Session, child: &Table, Parent { table, on }: &Parent) -> Result<ForeignKey> {
        let no_table = || invalid(format!("it belongs to {}, which is no table", quoted(table)));
        let parent = self.table(session, table).ok_or_else(no_table)?;
        Ok(ForeignKey {
            child: child.oid,
            child_columns: spelled(child, on.keys())?,
            parent: parent.oid,
            parent_columns: spelled(parent, on.values())?,
            tie: OnDelete::Cascade,
        })
    }
}

fn spelled<'n>(table: &Table, columns: impl IntoIterator<Item = &'n String>) -> Result<Vec<String>> {
    let spell =
        |name: &String| Ok(table.column(name).ok_or_else(|| invalid(format!("no such column: {name}")))?.name.clone());
    columns.into_iter().map(spell).collect()
}

fn require_table(table: &Table) -> Result<()> {
    let problem = match table.kind {
        _ if table.is_partition => "it is a partition; name the table that it is part of",
        Kind::Ordinary | Kind::Partitioned => return Ok(()),
        Kind::View => "it is a view; name the tables that it reads",
        Kind::MaterializedView => "it is a materialized view, whose rows go only when it is refreshed",
        Kind::Foreign => "it is a foreign table; attach the database that holds its rows",
    };
    bail!(invalid(problem))
}

/// A read-only transaction stops writes, but not a function that ends a session or reaches another server.
fn require_harmless(session: &Session, sql: &str) -> Result<()> {
    ensure!(syntax::count(sql, "$") == 0, invalid("a map has no $: write :subject, and strings in single quotes"));
    let calls = BTreeSet::from_iter(syntax::names(sql).into_iter().filter(|name| name.is_call).map(|name| name.text));
    if calls.is_empty() {
        return Ok(());
    }
    let sql = "SELECT proname::text FROM pg_proc WHERE proname = ANY ($1::name[]) AND provolatile = 'v'";
    match session.db.column::<String>(sql, &[(&Vec::from_iter(calls), Type::TEXT_ARRAY)])?.first() {
        Some(function) => bail!(
            invalid(format!("a map may only read, and the function {} is VOLATILE", quoted(function)))
                .hint("if it only reads, declare it STABLE")
        ),
        None => Ok(()),
    }
}
