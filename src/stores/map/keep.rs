//! A map's `keep`: rows that an erasure leaves, whole or with some columns overwritten.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::invalid;
use crate::base::error::Failure;
use crate::base::sql::string_literal;
use crate::base::text::{quoted, quoted_list, unpadded};

/// Stands for a placeholder in a text of `set`.
const UNIQUE: &str = "{unique}";
/// Begins each placeholder, so that no value of the application's is taken for one.
const MARK: &str = "erased-";

/// By column. Once the map is bound, the names are as the table spells them.
pub type NewValues = BTreeMap<String, NewValue>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Written")]
pub struct Keep {
    pub reason: String,
    pub set: NewValues,
    /// What is overwritten in only some of the rows. `Keeps` moves the cases that apply to a row into its `set`.
    pub when: Vec<Case>,
    /// The ids that `NewValue::WithoutSubject` removes. `Keeps` fills them in for each row.
    pub subjects: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// True for the rows in which the subject is the one whom the columns of `set` are about.
    pub condition: String,
    pub set: NewValues,
}

#[derive(Clone, Debug)]
pub enum NewValue {
    Constant(Value),
    Placeholder(Placeholder),
    /// The array that the column holds, without the subject's ids.
    WithoutSubject,
}

/// A text with random digits in it, which differ from row to row.
#[derive(Clone, Debug)]
pub struct Placeholder {
    before: String,
    after: String,
}

/// A `keep` as a map spells it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    reason: String,
    #[serde(default)]
    set: BTreeMap<String, Value>,
    /// The columns to set to null, which TOML cannot write in `set`.
    #[serde(default)]
    clear: Vec<String>,
    #[serde(default)]
    remove_subject_from: Vec<String>,
    #[serde(default)]
    when: Vec<WrittenCase>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCase {
    #[serde(rename = "where")]
    condition: String,
    #[serde(default)]
    set: BTreeMap<String, Value>,
    #[serde(default)]
    clear: Vec<String>,
}

impl TryFrom<Written> for Keep {
    type Error = String;

    fn try_from(Written { reason, set, clear, remove_subject_from, when }: Written) -> Result<Self, String> {
        let mut set = new_values(set, clear);
        for column in remove_subject_from {
            if set.contains_key(&column) {
                return Err(format!("a \"keep\" names {} twice", quoted(&column)));
            }
            set.insert(column, NewValue::WithoutSubject);
        }
        let when =
            when.into_iter().map(|case| Case { condition: case.condition, set: new_values(case.set, case.clear) });
        Ok(Self { reason, set, when: when.collect(), subjects: BTreeSet::new() })
    }
}

fn new_values(set: BTreeMap<String, Value>, clear: Vec<String>) -> NewValues {
    let new_value = |value: Value| match value.as_str().and_then(|text| text.split_once(UNIQUE)) {
        Some((before, after)) => {
            NewValue::Placeholder(Placeholder { before: format!("{before}{MARK}"), after: after.to_owned() })
        }
        None => NewValue::Constant(value),
    };
    let nulls = clear.into_iter().map(|column| (column, Value::Null));
    set.into_iter().chain(nulls).map(|(column, value)| (column, new_value(value))).collect()
}

impl Placeholder {
    /// With `MARK`, these hexadecimal digits fit a column of 20 characters.
    pub const DIGITS: usize = 13;

    fn matches(&self, text: &str) -> bool {
        let digits = text.strip_prefix(&self.before).and_then(|rest| rest.strip_suffix(&self.after));
        digits
            .is_some_and(|digits| digits.len() == Self::DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
    }

    /// An SQL expression for a new placeholder. `digits` is one for the random digits.
    pub fn sql(&self, digits: &str) -> String {
        format!("({} || {digits} || {})", string_literal(&self.before), string_literal(&self.after))
    }

    /// An SQL condition that the column holds such a placeholder. It is never null.
    pub fn sql_matches(&self, column: &str) -> String {
        let text = format!("CAST({column} AS TEXT)");
        let digits = format!("substr({text}, {}, {})", self.before.chars().count() + 1, Self::DIGITS);
        format!(
            "coalesce({text} = {} AND length({digits}) = {} AND ltrim({digits}, '0123456789abcdef') = '', false)",
            self.sql(&digits),
            Self::DIGITS
        )
    }
}

/// The constraints of a table that limit what a `keep` may write to it.
pub struct Constraints {
    /// The columns that are `NOT NULL`.
    pub required: Vec<String>,
    /// The columns of its primary key, and those that foreign keys point at.
    pub keys: Vec<String>,
    /// The columns of each unique index that is not partial.
    pub unique: Vec<Vec<String>>,
}

/// Returns a constant as the text to pass to a database, or `None` for null.
pub fn text_of(constant: &Value) -> Option<String> {
    match constant {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

impl Keep {
    /// All that it may write, in any case.
    pub fn new_values(&self) -> impl Iterator<Item = (&String, &NewValue)> {
        self.set.iter().chain(self.when.iter().flat_map(|case| &case.set))
    }

    pub fn overwrites(&self) -> bool {
        self.new_values().next().is_some()
    }

    pub fn removes_subject(&self) -> bool {
        self.set.values().any(|value| matches!(value, NewValue::WithoutSubject))
    }

    /// `subjects`, as the one parameter that a statement takes for them.
    pub fn subjects_as_json(&self) -> String {
        Value::from_iter(self.subjects.iter().map(String::as_str)).to_string()
    }

    /// What a message says before it blames a trigger for a row that was not overwritten.
    pub fn other_cause_of_failure(&self) -> &'static str {
        if self.removes_subject() {
            "an id is in a column of \"remove_subject_from\" but no item of an array there, or "
        } else {
            ""
        }
    }

    pub fn is_constant(&self, text: &str) -> bool {
        self.new_values().any(
            |(_, value)| matches!(value, NewValue::Constant(constant) if text_of(constant).as_deref() == Some(text)),
        )
    }

    pub fn is_placeholder(&self, text: &str) -> bool {
        self.new_values()
            .any(|(_, value)| matches!(value, NewValue::Placeholder(placeholder) if placeholder.matches(text)))
    }

    pub fn problem(&self) -> Option<&'static str> {
        let has = |part: &str| {
            self.new_values().any(|(_, value)| match value {
                NewValue::Constant(constant) => text_of(constant).is_some_and(|text| text.contains(part)),
                NewValue::Placeholder(Placeholder { before, after }) => before.contains(part) || after.contains(part),
                NewValue::WithoutSubject => false,
            })
        };
        if unpadded(&self.reason).is_empty() {
            Some("needs a \"reason\" in its \"keep\"")
        } else if has("\0") {
            Some("has a NUL character in the \"set\" of its \"keep\"")
        } else if has(UNIQUE) {
            Some("may have {unique} only once in a value of its \"keep\", and only in a text")
        } else if self.when.iter().any(|case| case.set.is_empty()) {
            Some("needs \"set\" or \"clear\" in each \"when\" of its \"keep\"")
        } else {
            None
        }
    }

    /// Whether overwriting a row takes it away from the parent that these columns point at.
    pub fn detaches(&self, columns: &[String]) -> bool {
        columns.iter().any(|column| self.set.keys().any(|name| name.eq_ignore_ascii_case(column)))
    }

    /// A `keep` for the same reason that overwrites nothing.
    pub fn whole(&self) -> Self {
        Self { reason: self.reason.clone(), ..Self::default() }
    }

    /// The `keep` for a row that both this one and `other` keep. It overwrites the columns of both.
    pub fn merged_with(&self, other: &Self) -> Self {
        let mut merged = other.clone();
        merged.set.extend(self.set.clone());
        merged.when.extend(self.when.clone());
        if self.reason != other.reason {
            merged.reason = format!("{}; {}", self.reason, other.reason);
        }
        merged
    }

    /// The `keep` for a row to which these cases apply, and which is kept from the erasure of these ids.
    pub fn applied<'c>(&self, cases: impl IntoIterator<Item = &'c Case>, subjects: BTreeSet<String>) -> Self {
        let mut set = self.set.clone();
        set.extend(cases.into_iter().flat_map(|case| case.set.clone()));
        set.retain(|_, value| !(subjects.is_empty() && matches!(value, NewValue::WithoutSubject)));
        Self { set, subjects, ..self.whole() }
    }

    /// The ways in which an erasure may leave a row, apart from its arrays: one for each case.
    pub fn outcomes(&self) -> Vec<Self> {
        if self.when.is_empty() {
            return vec![self.applied([], BTreeSet::new())];
        }
        self.when.iter().map(|case| self.applied([case], BTreeSet::new())).collect()
    }

    /// Rewrites the names of the columns as the table spells them.
    pub fn spell(&mut self, spelling: impl Fn(&str) -> Option<String>) -> Result<(), Failure> {
        for set in [&mut self.set].into_iter().chain(self.when.iter_mut().map(|case| &mut case.set)) {
            for (name, value) in std::mem::take(set) {
                let column = spelling(&name).ok_or_else(|| invalid(format!("no such column: {name}")))?;
                set.insert(column, value);
            }
        }
        Ok(())
    }

    /// Refuses what a constraint would reject for every row, or for every row but the first.
    pub fn require_possible(&self, constraints: &Constraints) -> Result<(), Failure> {
        let refusal = |problem: String| invalid(format!("its \"keep\" {problem}"));
        for (column, value) in self.new_values() {
            if constraints.keys.contains(column) {
                return Err(refusal(format!("sets {}, which is a key that rows are known by", quoted(column))));
            }
            if matches!(value, NewValue::Constant(Value::Null)) && constraints.required.contains(column) {
                return Err(refusal(format!("sets {} to null, and the column is NOT NULL", quoted(column))));
            }
        }
        for Self { set, .. } in self.outcomes() {
            let is_made_equal =
                |column: &String| matches!(set.get(column), Some(NewValue::Constant(constant)) if !constant.is_null());
            if let Some(columns) = constraints.unique.iter().find(|columns| columns.iter().all(is_made_equal)) {
                let problem = format!("gives every row the same {}, which must be unique", quoted_list(columns));
                return Err(refusal(problem).hint("set it to \"{unique}\", which differs from row to row"));
            }
        }
        Ok(())
    }
}
