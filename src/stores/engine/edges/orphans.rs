//! A child's orphans: the rows none of whose values is in the parent.

use std::collections::HashSet;

use anyhow::Result;
use percent_encoding::percent_decode_str;

use super::session::{Edge, WithEdges};
use crate::base::text::fold;
use crate::stores::api::Rows;

impl WithEdges {
    /// Visits the `from` and the value of each orphan in a store. A value may come more than once.
    pub fn each_orphaned_value(&self, store: &str, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        self.edges_of(store).try_for_each(|edge| {
            let parent = self.parent(edge)?;
            self.each_child_row(edge, None, &mut |_, values| {
                if !values.iter().any(|value| parent.rows_by_value.contains_key(value)) {
                    values.iter().for_each(|value| visit(&edge.via.from, value));
                }
            })
        })
    }

    /// Returns the orphans that a prune may delete. It leaves out any that may still be someone's.
    pub(super) fn certain_orphans(&self, edge: &Edge) -> Result<Rows> {
        let parent = self.parent(edge)?;
        let mut unmatched = HashSet::<_>::from_iter(parent.rows_by_value.keys());
        let mut orphans = Vec::new();
        self.each_child_row(edge, None, &mut |row, values| {
            values.iter().for_each(|value| _ = unmatched.remove(value));
            if !values.is_empty() && !values.iter().any(|value| parent.rows_by_value.contains_key(value)) {
                orphans.push((row.clone(), values.to_vec()));
            }
        })?;
        // If no row has a value of the parent, the edge is probably wrong.
        if unmatched.len() == parent.rows_by_value.len() {
            return Ok(Rows::new());
        }
        // A value that names no row may be another spelling of a file's path, or the path of its folder.
        let paths = unmatched.into_iter().flat_map(|path| [&**path, path.split(['?', '#']).next().unwrap_or(path)]);
        let unmatched_names = HashSet::<_>::from_iter(paths.filter_map(|path| names_in(path).pop()));
        let is_doubtful = |value: &String| {
            // A hidden file, such as `.htaccess`, is the application's own.
            let is_hidden = |name: &String| name.starts_with('.');
            let own_part = value.strip_prefix(&edge.via.strip).unwrap_or(value);
            names_in(own_part).iter().any(|name| is_hidden(name) || unmatched_names.contains(name))
        };
        orphans.retain(|(_, values)| !values.iter().any(is_doubtful));
        Ok(orphans.into_iter().map(|(row, _)| row).collect())
    }
}

/// Splits a path or a URL into its names, each in a form that its usual spellings share.
fn names_in(path: &str) -> Vec<String> {
    let path = percent_decode_str(path).decode_utf8_lossy().replace('+', " ");
    path.split(['/', '\\']).filter(|name| !name.is_empty()).map(fold).collect()
}
