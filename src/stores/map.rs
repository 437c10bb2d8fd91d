//! The map format: which rows of another program's file are a subject's.

use std::collections::BTreeMap;

use serde::Deserialize;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::ledger::attachments::Attachment;

pub const PLACEHOLDER: &str = "{subject}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Preset {
    #[strum(serialize = "langgraph-checkpoints")]
    LangGraphCheckpoints,
    #[strum(serialize = "langgraph-store")]
    LangGraphStore,
    #[strum(serialize = "openai-agents")]
    OpenAiAgents,
    Agno,
    Mem0History,
}

impl Preset {
    pub fn map(self) -> &'static str {
        match self {
            Self::LangGraphCheckpoints => include_str!("presets/langgraph-checkpoints.json"),
            Self::LangGraphStore => include_str!("presets/langgraph-store.json"),
            Self::OpenAiAgents => include_str!("presets/openai-agents.json"),
            Self::Agno => include_str!("presets/agno.json"),
            Self::Mem0History => include_str!("presets/mem0-history.json"),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Map {
    pub pattern: Option<String>,
    #[serde(default)]
    pattern_required: bool,
    #[serde(default)]
    pub lookups: BTreeMap<String, String>,
    pub tables: BTreeMap<String, Rule>,
    pub each_table: Option<EachTable>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// True for the subject's rows.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// True for those of them that are also someone else's, and so are left.
    pub shared: Option<String>,
    /// True for rows that name no subject.
    pub unowned: Option<String>,
    pub id_column: Option<String>,
    pub personal: Option<bool>,
    #[serde(default)]
    pub optional: bool,
}

/// For a program that makes its tables as it goes.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EachTable {
    pub named_by: String,
    pub subject_column: String,
}

pub fn invalid(problem: impl Into<String>) -> Failure {
    Kind::InvalidInput.because(problem).field("map")
}

impl Map {
    pub fn of(store: &Attachment) -> Result<Self, Failure> {
        let preset = store.preset.as_deref().and_then(|name| name.parse().ok()).map(Preset::map);
        Self::read(preset.or(store.map.as_deref()).unwrap_or_default(), store.pattern.as_deref())
    }

    pub fn read(json: &str, pattern: Option<&str>) -> Result<Self, Failure> {
        let mut map: Self =
            serde_json::from_str(json).map_err(|cause| invalid(format!("the map is malformed: {cause}")))?;
        map.pattern = pattern.map(str::to_owned).or(map.pattern);
        for (table, rule) in &map.tables {
            let selects = rule.condition.is_some() || rule.id_column.is_some();
            if selects == rule.is_impersonal()
                || (rule.condition.is_none() && (rule.shared.is_some() || rule.unowned.is_some()))
            {
                return Err(invalid(format!(
                    "the table {} needs \"where\" or \"id_column\", or else only \"personal\": false",
                    quoted(table)
                )));
            }
        }
        let conditions = || map.tables.values().filter_map(|rule| rule.condition.as_deref());
        if conditions().next().is_none() && map.each_table.is_none() {
            return Err(invalid("the map does not use the subject: no table has a \"where\""));
        }
        let pattern_problem = match &map.pattern {
            None if map.pattern_required => "a --pattern is required, such as memories.{subject}",
            Some(pattern) if !pattern.contains(PLACEHOLDER) => {
                "the pattern does not use the subject: it must contain {subject}"
            }
            Some(_) if !conditions().any(|condition| condition.contains(":pattern")) => "this map takes no pattern",
            _ => return Ok(map),
        };
        Err(invalid(pattern_problem).field("pattern"))
    }
}

impl Rule {
    pub fn is_impersonal(&self) -> bool {
        self.personal == Some(false)
    }
}
