//! PostgreSQL's part in binding a map.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::slice::from_ref;

use anyhow::{Context, Result, bail, ensure};
use postgres::types::Type;

use super::catalog::Kind;
use super::database::{DIALECT, Map, PostgresDatabase};
use super::map_query::{MapQuery, TYPES, select_any};
use super::options::StoreOptions;
use super::reads::Lookup;
use super::schema_fingerprint::Fingerprint;
use super::{id_types, overwrite};
use crate::base::sql::{column_list, identifier};
use crate::base::text::quoted;
use crate::stores::api::StoreConfig;
use crate::stores::map::keep::{Constraints, Keep, NewValue};
use crate::stores::map::{self, invalid};
use crate::stores::sql::syntax::bracketed;
use crate::stores::sql::syntax::names::{Names, RelationName};
use crate::stores::sql::{Binder, ColumnRef, Reads, Table, Usage};

pub struct MapState {
    pub options: StoreOptions,
    /// The store's own schema, and then the role's search path, where extensions keep their operators.
    pub search_path: Vec<String>,
    /// A `WITH` clause that goes before each query, and gives the lookups their names.
    pub prefix: String,
    pub lookups: Vec<Lookup>,
    fingerprint: Fingerprint,
}

impl Binder for PostgresDatabase {
    fn begin_binding(&mut self, store: &StoreConfig, _: &map::Map) -> Result<MapState> {
        let options = StoreOptions::of(&store.location)?;
        Ok(MapState {
            search_path: [from_ref(&options.schema), &self.search_path].concat(),
            options,
            prefix: String::new(),
            lookups: Vec::new(),
            fingerprint: Fingerprint::default(),
        })
    }

    fn describe_place(&self, map: &Map) -> String {
        format!("the schema {}", quoted(&map.state.options.schema))
    }

    fn require_mappable(&self, table: &Table) -> Result<()> {
        let relation = self.relation(table);
        let problem = match relation.kind {
            _ if relation.is_partition => "it is a partition; name the table that it is part of",
            Kind::Ordinary | Kind::Partitioned => return Ok(()),
            Kind::View => "it is a view; name the tables that it reads",
            Kind::MaterializedView => "it is a materialized view, whose rows go only when it is refreshed",
            Kind::Foreign => "it is a foreign table; attach the database that holds its rows",
        };
        bail!(invalid(problem))
    }

    fn columns_of(&self, map: &Map, relation: &RelationName) -> Option<Vec<String>> {
        self.source(map, relation).map(|source| source.columns)
    }

    fn compiles(&self, map: &Map, query: &str) -> bool {
        self.as_text(map, query).is_ok()
    }

    fn declare_lookup(&self, map: &mut Map, name: &str, query: &str, names: &Names) -> Result<()> {
        let sources = self.note_reads(map, query, None, names)?.sources;
        let statement = self.compile(map, &format!("SELECT * FROM {} AS lookup", bracketed(query)))?;
        let columns = statement.columns().iter().map(|column| column.name().to_owned()).collect();
        let name = name.to_ascii_lowercase();
        let opening = if map.state.prefix.is_empty() { "WITH" } else { "," };
        // A lookup that is merged into each query can use the indexes of the tables that it reads.
        map.state.prefix += &format!("{opening} {} AS NOT MATERIALIZED {} ", identifier(&name), bracketed(query));
        map.state.lookups.push(Lookup { name, columns, sources });
        Ok(())
    }

    /// A condition is compiled later, by `adapt`.
    fn inspect(&self, map: &mut Map, sql: &str, usage: Usage<'_>, names: &Names) -> Result<Reads> {
        match usage {
            Usage::Condition(table) => self.note_reads(map, sql, Some(table), names),
            Usage::Time(table) => {
                let reads = self.note_reads(map, sql, Some(table), names)?;
                self.require_time_zone(map, table, sql)?;
                Ok(reads)
            }
            Usage::Query => {
                let reads = self.note_reads(map, sql, None, names)?;
                self.as_text(map, sql)?;
                Ok(reads)
            }
        }
    }

    fn note_id_columns(&self, map: &mut Map, table: &Table, columns: &[String]) -> Result<()> {
        let columns = table.spelled(columns)?;
        let reads = columns.iter().map(|column| ColumnRef { table: table.sql_name.clone(), column: column.clone() });
        let text = format!("{} {}", table.sql_name, column_list(&table.alias, &columns));
        map.state.fingerprint.note(text, &reads.collect(), &self.relations, map.is_preset);
        Ok(())
    }

    /// Converts each `:subject` to the type that it is compared with. If the server cannot tell that, it stays text.
    fn adapt(&self, map: &Map, table: &Table, condition: &str) -> Result<String> {
        let compile = |condition: &str| self.compile(map, &select_any(table, [bracketed(condition)]));
        let probe = compile(&id_types::untyped(condition, TYPES.len() + 1));
        let types = probe.as_ref().map_or(&[][..], |probe| probe.params().get(TYPES.len()..).unwrap_or_default());
        let typed = id_types::typed(condition, types);
        if probe.is_err() || types.iter().any(|given| *given != Type::TEXT) {
            compile(&typed)?;
        }
        Ok(typed)
    }

    fn tables_named_by(&self, map: &Map, query: &str) -> Result<Vec<Rc<Table>>> {
        self.require_harmless(query)?;
        let sql =
            format!("SELECT DISTINCT name::text FROM {} AS named (name) WHERE name IS NOT NULL", bracketed(query));
        let names: Vec<String> = self.column(map, MapQuery::new(&sql))?;
        let relations = names.iter().filter_map(|name| self.relations.named(&map.state.options.schema, name));
        relations.map(|relation| self.catalog.get(&relation.full_name).cloned()).collect()
    }

    fn constraints(&self, table: &Table) -> Result<Constraints> {
        let relation = self.relation(table);
        let required = relation.columns.iter().filter(|column| column.is_required);
        let unique = "SELECT ARRAY(SELECT coalesce(attname::text, '') FROM unnest(indkey[:indnkeyatts - 1]) AS number
                                   LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, number))
                      FROM pg_index WHERE indrelid = $1 AND indisunique AND indpred IS NULL";
        Ok(Constraints {
            required: required.map(|column| column.name.clone()).collect(),
            keys: Vec::new(),
            unique: self.db.column(unique, &[(&relation.oid, Type::OID)])?,
        })
    }

    fn check_keep(&self, map: &mut Map, table: &Table, keep: &Keep) -> Result<()> {
        let relation = self.relation(table);
        let mut generated = relation.columns.iter().filter(|column| column.is_generated);
        if let Some(column) = generated.find(|column| keep.set.contains_key(&column.name)) {
            bail!(invalid(format!("its \"keep\" sets {}, which is generated", quoted(&column.name))));
        }
        for (column, value) in overwrite::new_values(relation, keep) {
            let name = quoted(&column.name);
            let may_be_array = column.item_type().is_some() || column.is_text() || column.type_name.starts_with("json");
            match value {
                NewValue::Placeholder(_) if !column.is_text() => {
                    bail!(invalid(format!("its \"keep\" writes {{unique}}, which is a text, to {name}, which is not")))
                }
                NewValue::WithoutSubject if !may_be_array => {
                    bail!(invalid(format!("its \"keep\" removes the subject from {name}, which holds no array")))
                }
                _ => {}
            }
        }
        let query = select_any(table, [overwrite::is_overwritten(relation, keep, ":subject")]);
        self.compile(map, &query).context("its \"keep\" fails").map(drop)
    }

    fn array_items(&self, table: &Table, column: &str) -> Result<String> {
        let relation = self.relation(table);
        Ok(overwrite::items(relation, relation.column(column).context("no such column")?))
    }

    fn finish_binding(&mut self, store: &StoreConfig, map: Map) -> Result<String> {
        if let Some(earlier) = &store.fingerprint {
            map.state.fingerprint.require_same_meaning(&serde_json::from_str(earlier)?, &self.relations)?;
        }
        let fingerprint = serde_json::to_string(&map.state.fingerprint)?;
        self.maps.insert(&store.name, map);
        Ok(fingerprint)
    }
}

impl PostgresDatabase {
    fn note_reads(&self, map: &mut Map, sql: &str, about: Option<&Table>, names: &Names) -> Result<Reads> {
        self.require_harmless(sql)?;
        let reads = self.reads(map, about, names);
        let text = format!("{} {sql}", about.map_or("", |table| &table.sql_name));
        map.state.fingerprint.note(text, &reads.columns, &self.relations, map.is_preset);
        Ok(reads)
    }

    /// `DEFAULT now()` fills a `timestamp` column with the local time of whoever writes the row.
    fn require_time_zone(&self, map: &Map, table: &Table, time: &str) -> Result<()> {
        let statement = self.compile(map, &format!("SELECT {} FROM {}", bracketed(time), table.sql_name))?;
        ensure!(
            statement.columns().iter().all(|column| *column.type_() != Type::TIMESTAMP),
            invalid("its \"time\" is a timestamp without a time zone, so it is not clear which moment it means")
                .hint(r#"name the zone that the application writes in, as in "zone": "UTC""#)
        );
        Ok(())
    }

    /// A read-only transaction stops writes, but not a function that ends a session or reaches another server.
    fn require_harmless(&self, sql: &str) -> Result<()> {
        let tokens = DIALECT.tokens(sql);
        ensure!(
            !tokens.iter().any(|token| token.text.starts_with('$')),
            invalid("a map has no $: write :subject, and strings in single quotes")
        );
        let calls = tokens.windows(2).filter(|pair| pair[0].is_word && pair[1].is("("));
        let functions = Vec::from_iter(BTreeSet::from_iter(calls.map(|pair| DIALECT.normal_word(pair[0]))));
        if functions.is_empty() {
            return Ok(());
        }
        let sql = "SELECT proname::text FROM pg_proc WHERE proname = ANY ($1::name[]) AND provolatile = 'v'";
        match self.db.column::<String>(sql, &[(&functions, Type::TEXT_ARRAY)])?.first() {
            Some(function) => bail!(
                invalid(format!("a map may only read, and the function {} is VOLATILE", quoted(function)))
                    .hint("if it only reads, declare it STABLE")
            ),
            None => Ok(()),
        }
    }
}
