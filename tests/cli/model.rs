//! Random sequences of commands, against a plain model of the contract.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::world::*;

const PROJECTS: [&str; 2] = ["p", "q"];
const SUBJECTS: [&str; 3] = ["s", "s1", "t"];
const STATUSES: [&str; 4] = ["active", "candidate", "superseded", "disputed"];

/// A project and a subject.
type Owner = (&'static str, &'static str);
/// A field of the result and its value, or an error's type.
type Expected = Result<(&'static str, u64), &'static str>;

struct Fact {
    owner: Owner,
    status: &'static str,
    /// While it is disabled: the status that it had, and whether it was disabled with its subject.
    disabled: Option<(&'static str, bool)>,
}

#[derive(Default)]
struct Model {
    facts: BTreeMap<u64, Fact>,
    erased_facts: BTreeSet<u64>,
    erased_subjects: BTreeSet<Owner>,
    holds: BTreeSet<Owner>,
    allows_reimport: bool,
    four_eyes: bool,
}

impl Fact {
    fn disable(&mut self, with_subject: bool) {
        self.disabled = Some((self.status, with_subject));
        self.status = "disabled";
    }

    fn enable(&mut self) -> u64 {
        self.disabled.take().map(|(status, _)| self.status = status).is_some().into()
    }
}

impl Model {
    fn of(&mut self, owner: Owner) -> impl Iterator<Item = &mut Fact> {
        self.facts.values_mut().filter(move |fact| fact.owner == owner)
    }

    fn fact(&mut self, project: &str, id: u64) -> Result<&mut Fact, &'static str> {
        self.facts.get_mut(&id).filter(|fact| fact.owner.0 == project).ok_or("fact_not_found")
    }

    fn import(&mut self, id: u64, owner: Owner, status: &'static str) -> Expected {
        let is_blocked =
            !self.allows_reimport && (self.erased_facts.contains(&id) || self.erased_subjects.contains(&owner));
        let is_new = !is_blocked && !self.facts.contains_key(&id);
        if is_new {
            self.facts.insert(id, Fact { owner, status, disabled: None });
        }
        Ok(("imported", is_new.into()))
    }

    fn disable_fact(&mut self, project: &str, id: u64) -> Expected {
        let fact = self.fact(project, id)?;
        match (fact.status, &mut fact.disabled) {
            ("superseded" | "deleted", _) => return Err("illegal_status_transition"),
            (_, Some((_, with_subject))) => *with_subject = false,
            (_, None) => {
                fact.disable(false);
                return Ok(("facts_disabled", 1));
            }
        }
        Ok(("facts_disabled", 0))
    }

    fn enable_fact(&mut self, project: &str, id: u64) -> Expected {
        match self.fact(project, id)? {
            Fact { status: "superseded" | "deleted", .. } => Err("illegal_status_transition"),
            fact => Ok(("facts_enabled", fact.enable())),
        }
    }

    fn delete_fact(&mut self, project: &str, id: u64) -> Expected {
        let owner = self.fact(project, id)?.owner;
        if self.holds.contains(&owner) {
            return Err("legal_hold");
        }
        self.erased_facts.insert(id);
        let before = self.facts.insert(id, Fact { owner, status: "deleted", disabled: None }).unwrap();
        Ok(("facts_deleted", (before.status != "deleted").into()))
    }

    fn delete_subject(&mut self, owner: Owner) -> Result<u64, &'static str> {
        if self.holds.contains(&owner) {
            return Err("legal_hold");
        }
        self.erased_subjects.insert(owner);
        let ids: Vec<_> = self.facts.extract_if(.., |_, fact| fact.owner == owner).map(|(id, _)| id).collect();
        self.erased_facts.extend(&ids);
        Ok(ids.len() as u64)
    }

    fn direct(&mut self) -> Result<&mut Self, &'static str> {
        if self.four_eyes { Err("approval_required") } else { Ok(self) }
    }
}

fn step(world: &World, model: &mut Model, random: &mut fastrand::Rng) {
    let owner @ (project, subject) = (random.choice(PROJECTS).unwrap(), random.choice(SUBJECTS).unwrap());
    let (id, status) = (random.u64(..12), random.choice(STATUSES).unwrap());
    let fact = uuid(id);
    let (line, expected): (String, Expected) = match random.u8(..20) {
        0..=6 => {
            world.write("in", json!({"type": "fact", "id": fact, "subject_id": subject, "predicate": "a", "value": format!("text-{id}-"), "status": status}).to_string());
            ("import in".to_owned(), model.import(id, owner, status))
        }
        7 | 8 => (format!("forget fact {fact} --mode disable"), model.disable_fact(project, id)),
        9 => (format!("enable fact {fact}"), model.enable_fact(project, id)),
        10 | 11 => (
            format!("forget fact {fact} --mode delete --yes"),
            model.direct().and_then(|model| model.delete_fact(project, id)),
        ),
        12 => {
            let disabled = model
                .of(owner)
                .filter(|fact| matches!(fact.status, "active" | "candidate"))
                .map(|fact| fact.disable(true))
                .count();
            (format!("forget subject {subject} --mode disable"), Ok(("facts_disabled", disabled as u64)))
        }
        13 => {
            let enabled = model.of(owner).map(|fact| {
                if fact.disabled.is_some_and(|(_, with_subject)| with_subject) { fact.enable() } else { 0 }
            });
            (
                format!("enable subject {subject}"),
                enabled.reduce(|sum, one| sum + one).map(|sum| ("facts_enabled", sum)).ok_or("subject_not_found"),
            )
        }
        14 => (
            format!("forget subject {subject} --mode delete --yes"),
            model.direct().and_then(|model| model.delete_subject(owner)).map(|facts| ("facts_deleted", facts)),
        ),
        15 => {
            let request = world.request("subjects", &format!("{subject} --project {project}"));
            (
                format!("request approve {request} --yes --actor second"),
                model.delete_subject(owner).map(|facts| ("deleted_count", facts.min(1))),
            )
        }
        16 => {
            let verb = if model.holds.remove(&owner) {
                "release"
            } else {
                model.holds.insert(owner).then_some("add --reason r").unwrap()
            };
            world.ok(&format!("hold {verb} {subject} --project {project}"));
            ("hold list".to_owned(), Ok(("count", model.holds.iter().filter(|held| held.0 == project).count() as u64)))
        }
        choice => {
            let (policy, flag) = if choice == 17 {
                ("four-eyes", &mut model.four_eyes)
            } else {
                ("block-reimport", &mut model.allows_reimport)
            };
            *flag = !*flag;
            world.ok(&format!("policy toggle {policy}"));
            return;
        }
    };
    let line = format!("{line} --project {project}");
    match expected {
        Ok((field, value)) => assert_eq!(world.ok(&line)[field], value, "{line}"),
        Err(kind) => drop(world.fails(&line, kind)),
    }
}

#[test]
fn the_tool_agrees_with_the_model() {
    for seed in 0..rounds(4) {
        let (world, mut model, mut random) = (World::new(), Model::default(), fastrand::Rng::with_seed(seed));
        for project in PROJECTS {
            world.add_facts(project, "bystander", 1);
        }
        for _ in 0..120 {
            step(&world, &mut model, &mut random);
            let records = world.records().into_iter().filter(|record| record["subject_id"] != "bystander");
            let stored: Vec<_> = records
                .map(|record| ["id", "project_id", "subject_id", "status"].map(|name| text(&record[name])).join(" "))
                .collect();
            let modelled: Vec<_> = model
                .facts
                .iter()
                .map(|(id, fact)| [&uuid(*id), fact.owner.0, fact.owner.1, fact.status].join(" "))
                .collect();
            assert_eq!(stored, modelled, "seed {seed}");
        }
        world.remove("in");
        for id in 0..12 {
            assert_eq!(
                world.holds(&format!("text-{id}-")),
                model.facts.get(&id).is_some_and(|fact| fact.status != "deleted")
            );
        }
        world.assert_sound();
    }
}
