//! The queries by which a store that speaks SQL lists its subjects.

use crate::stores::api::session::Listing;
use crate::stores::map::{Map, Rule};

#[derive(Default)]
pub struct Listings {
    aliases: Vec<String>,
    subjects: Vec<String>,
    names: Vec<String>,
}

impl Listings {
    pub fn stated_in(map: &Map) -> Self {
        let [aliases, subjects, names] = [&map.aliases, &map.subjects, &map.names].map(|query| query.iter().cloned());
        Self { aliases: aliases.collect(), subjects: subjects.collect(), names: names.collect() }
    }

    pub fn retain_subjects(&mut self, mut fits: impl FnMut(&str) -> bool) {
        self.subjects.retain(|query| fits(query));
    }

    /// Adds what a plain `where` gives away.
    pub fn add_table(&mut self, sql_name: &str, rule: &Rule) {
        let query = |parameter| Some(format!("SELECT DISTINCT {} FROM {sql_name}", rule.compared_with(parameter)?));
        self.subjects.extend(query(":subject"));
        self.names.extend(query(":pattern"));
    }

    pub fn queries(&self, listing: Listing<'_>) -> &[String] {
        match listing {
            Listing::Aliases => &self.aliases,
            Listing::Subjects => &self.subjects,
            Listing::Names => &self.names,
            Listing::Records(_) => &[],
        }
    }
}
