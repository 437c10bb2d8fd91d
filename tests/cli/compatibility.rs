//! Scripts keep working in every later release. A snapshot here may gain lines;
//! one that loses or changes a line of JSON, a flag or a column is a broken promise.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::world::*;

#[test]
fn help_of_every_command() {
    fn collect(world: &World, path: &str, manual: &mut String) {
        let help = world.prints(&format!("{path} --help"));
        let (own, rest) = help.split_once("Global options:").unwrap();
        let examples = &rest[rest.find("Example").unwrap()..];
        *manual += &format!(
            "$ forgetctl{path} --help\n{}\n",
            if path.is_empty() { help.clone() } else { format!("{own}{examples}") }
        );
        let commands = own.split_once("Commands:\n").map_or("", |(_, list)| list.split("\n\n").next().unwrap());
        for command in commands
            .lines()
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !name.is_empty())
        {
            collect(world, &format!("{path} {command}"), manual);
        }
    }
    let mut manual = String::new();
    collect(&World::empty(), "", &mut manual);
    insta::assert_snapshot!(manual);
}

fn shape(value: &Value, path: &str, lines: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(members) if !members.is_empty() => {
            return members.iter().for_each(|(name, value)| shape(value, &format!("{path}.{name}"), lines));
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().for_each(|item| shape(item, &format!("{path}[]"), lines));
        }
        Value::Object(_) => "object",
        Value::Array(_) => "array",
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    lines.insert(format!("  {path}: {kind}\n"));
}

#[test]
fn json_of_every_command() {
    let (world, mut shapes) = (World::empty(), String::new());
    let mut record = |name: &str, rest: &str| {
        let (output, mut lines) = (world.json(&format!("{name} {rest}")), BTreeSet::new());
        let documents: Vec<Value> = serde_json::Deserializer::from_slice(&[output.stdout, output.stderr].concat())
            .into_iter()
            .map(Result::unwrap)
            .collect();
        documents.iter().for_each(|document| shape(document, "", &mut lines));
        shapes += &format!("{name} (exit {})\n{}", output.status.code().unwrap(), String::from_iter(lines));
        documents[0].clone()
    };
    record("init", "");
    record("import", &format!("'{SAMPLE}'"));
    let backup = world.read("ledger.db");
    crate::stores::attach_notes(&world, "notes");
    world.write("ids", "usr_9\nnobody");
    for (name, rest) in [
        ("store add", "notes notes.db --map notes.json"),
        ("store list", ""),
        ("export", "--subject usr_42"),
        ("subject list", ""),
        ("fact list", "--subject usr_7"),
        ("scan", "hazelnuts"),
        ("hold add", "usr_9 --reason dispute"),
        ("hold list", ""),
        ("hold release", "usr_9"),
        ("forget subject --mode disable", "usr_9"),
        ("enable subject", "usr_9"),
        ("enable fact", HOURS),
        ("forget fact --mode delete --dry-run", HOURS),
        ("forget fact --mode delete", &format!("{HOURS} --yes --cascade --defer-scrub")),
        ("check", ""),
        ("scrub", ""),
        ("forget subject --mode delete --from-file", "ids --yes"),
    ] {
        record(name, rest);
    }
    let request = text(&record("request create", "--keyspace subjects --id usr_42 --reason asked")["id"]);
    record("request extend", &format!("{request} --reason complex"));
    let receipt = text(&record("request approve", &format!("{request} --yes"))["receipt"]["forget_id"]);
    world.write("proof", record("proof show", &request).to_string());
    world.write("key", record("log key", "").to_string());
    let access = text(&world.ok("request create --kind access --id usr_7 --reason asked")["id"]);
    for (name, rest) in [
        ("request show", &*request),
        ("request reject", &format!("{} --reason no", world.request("subjects", "usr_7"))),
        ("request approve --output package.zip", &access),
        ("request reply", &request),
        ("request list", ""),
        ("receipt show", &receipt),
        ("receipt list", "--limit 1"),
        ("proof verify", "proof --verifier-key key"),
        ("policy list", ""),
        ("policy toggle", "purge-events"),
        ("policy set", "purge-events --after 1d"),
        ("policy run", "--yes"),
        ("store prune", "notes --yes"),
        ("store remove", "notes"),
        ("stats", ""),
        ("report", "--from 2020-01-01 --proofs proofs"),
        ("proof verify proofs", "--verifier-key key"),
        ("log checkpoint", ""),
        ("log verify", ""),
        ("log rotate-key", ""),
    ] {
        record(name, rest);
    }
    world.write("ledger.db", backup);
    for (name, rest) in [("log replay", "--yes"), ("log list", ""), ("init --rekey", ""), ("no-such-command", "")] {
        record(name, rest);
    }
    insta::assert_snapshot!(shapes);
}
