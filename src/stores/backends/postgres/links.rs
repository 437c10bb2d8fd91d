//! Finds the rows that foreign keys and `belongs_to` join to others.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::ctids::{self, Ctids, among};
use super::database::PostgresDatabase;
use crate::base::sql::column_list;
use crate::base::text::quoted;
use crate::stores::api::{Link, OnDelete, Row, Rows};
use crate::stores::sql::{ForeignKey, Group};

impl PostgresDatabase {
    pub fn links_to(&self, rows: &Rows) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for key in &self.catalog.foreign_keys {
            let parent = self.relation(&key.parent);
            let child = self.relation(&key.child);
            let parents = Ctids::within(parent, rows);
            if parents.is_empty() {
                continue;
            }
            let sql = format!(
                "SELECT {}, {} FROM {} AS parent JOIN {} AS child ON {} WHERE {}",
                ctids::columns("parent"),
                ctids::columns("child"),
                parent.only(),
                child.only(),
                key.join("parent", "child"),
                among("parent")
            );
            let columns = Rc::<[String]>::from(&key.child_columns[..]);
            // What a trigger's function does cannot be read from the catalog.
            let may_be_repointed = key.on_delete == OnDelete::Restrict
                && self.relations.members(parent).any(|member| !member.triggers.is_empty());
            let found = self.db.each(&sql, &parents.parameters(), |result| {
                links.push(Link {
                    parent: ctids::read(&self.relations, &result, 0)?,
                    child: ctids::read(&self.relations, &result, 2)?,
                    columns: columns.clone(),
                    on_delete: key.on_delete,
                    may_be_repointed,
                });
                Ok(())
            });
            found.with_context(|| format!("cannot follow a foreign key of {}", quoted(&child.full_name)))?;
        }
        Ok(links)
    }

    pub fn groups_of(&self, key: &ForeignKey, parents: &[&Row]) -> Result<Vec<Group>> {
        if parents.is_empty() {
            return Ok(Vec::new());
        }
        let parent = &key.parent.sql_name;
        let child = &key.child.sql_name;
        let own_key = column_list("own", &key.parent_columns);
        let group_key = column_list("keys", &key.parent_columns);
        let ctid = ctids::columns("own");
        let sql = format!(
            r#"WITH keys AS (SELECT {own_key}, row_number() OVER () AS "its group" FROM {parent} AS own
                             WHERE {} GROUP BY {own_key})
               SELECT {ctid}, "its group", true FROM keys JOIN {parent} AS own ON ({group_key}) = ({own_key}) UNION ALL
               SELECT {ctid}, "its group", false FROM keys JOIN {child} AS own ON {}"#,
            among("own"),
            key.join("keys", "own"),
        );
        let mut groups = BTreeMap::<i64, Group>::new();
        self.db.each(&sql, &Ctids::from_iter(parents.iter().copied()).parameters(), |result| {
            let group = groups.entry(result.try_get(2)?).or_default();
            let row = ctids::read(&self.relations, &result, 0)?;
            let is_parent: bool = result.try_get(3)?;
            if is_parent {
                group.parents.insert(row);
            } else {
                group.children.insert(row);
            }
            Ok(())
        })?;
        Ok(groups.into_values().collect())
    }
}
