//! Recognises the kind of each input object, and renames other programs' fields to the ledger's columns.

use strum::VariantArray;

use super::documents::Source;
use super::members::Members;
use super::record::invalid;
use crate::base::error::Failure;
use crate::ledger::tables::Table;
use crate::proof::receipt::Scope;

/// mem0 writes snake case in Python, and camel case or a mixture in JavaScript.
const MEM0_NAMES: [(&str, &str); 5] = [
    ("memory", "value"),
    ("user_id", "subject_id"),
    ("userId", "subject_id"),
    ("created_at", "recorded_from"),
    ("createdAt", "recorded_from"),
];
const MEM0_OTHER_OWNERS: [&str; 6] = ["agent_id", "agentId", "run_id", "runId", "app_id", "appId"];

pub enum Object {
    Record(Table),
    /// A row of an attached store. Exports include these, but the ledger does not hold them.
    StoreRow,
    /// A memory that mem0 keeps for an agent, a run or an app, and for no user.
    WithoutSubject,
}

pub fn adapt(members: &mut Members<'_>, source: Source) -> Result<Object, Failure> {
    let has = |name| members.get(name).is_some();
    match source {
        Source::Haki(table) => Ok(Object::Record(table)),
        Source::Alone if has("type") => typed(members),
        _ if !has("memory") && (has("memory_id") || has("memoryId")) => {
            Err(invalid("memory", "is missing: this is mem0's history of changes")
                .hint("import what get_all returns, and attach the history's file with `forgetctl store add`"))
        }
        Source::Mem0 => memory(members),
        Source::Alone if has("memory") => memory(members),
        Source::Alone if has("trace_id") => {
            members.rename("trace_id", "id");
            Ok(Object::Record(Table::ContextTraces))
        }
        Source::Alone => Err(invalid("type", "is missing, and the object is no known reply of Haki or mem0")
            .hint("import reads exports, Haki's facts, events, conflicts and traces, and mem0's memories")),
    }
}

fn typed(members: &mut Members<'_>) -> Result<Object, Failure> {
    let scope = members.take("type").and_then(|name| serde_json::from_str(name).ok());
    match Table::VARIANTS.iter().find(|table| Some(table.scope()) == scope) {
        Some(&table) => Ok(Object::Record(table)),
        None if scope == Some(Scope::StoreRow) => Ok(Object::StoreRow),
        None => Err(invalid("type", "must be fact, event, conflict_set or context_trace")),
    }
}

fn memory(members: &mut Members<'_>) -> Result<Object, Failure> {
    if members.get("event") == Some("\"DELETE\"") {
        return Err(invalid("event", "says that mem0 deleted this memory").hint("import what get_all returns"));
    }
    for (theirs, ours) in MEM0_NAMES {
        members.rename(theirs, ours);
    }
    let is_set = |name| members.get(name).is_some_and(|value| value != "null");
    if is_set("subject_id") {
        if members.get("value").is_none() {
            return Err(invalid("memory", "is missing"));
        }
        members.list.push(("predicate".into(), "\"memory\""));
        Ok(Object::Record(Table::Facts))
    } else if MEM0_OTHER_OWNERS.into_iter().any(is_set) {
        Ok(Object::WithoutSubject)
    } else {
        Err(invalid("user_id", "is missing, so the memory belongs to no subject"))
    }
}
