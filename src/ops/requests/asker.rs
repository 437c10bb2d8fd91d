//! Finds the ids whose data belongs in the package for an access request.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::invalid;
use crate::audit::Writer;
use crate::base::error::Kind;
use crate::base::text::{counted, quoted, quoted_list};
use crate::ledger::requests::Request;
use crate::ledger::{Ledger, receipts};
use crate::proof::entry::RequestState;
use crate::proof::ids::LoggedId;
use crate::proof::receipt::Mode;
use crate::subjects::people::{self, People};
use crate::subjects::presence::Presence;
use crate::subjects::several_owners;

/// The ids of an access request's subject, and warnings about ids that may be missing or someone else's.
pub struct Asker {
    pub ids: Vec<String>,
    /// Whether the person has, or had, other ids, whose data the package may lack.
    pub lacks_ids: bool,
    pub warnings: Vec<String>,
}

impl Asker {
    /// `given` has the ids that the operator passed with `--subject`. They are needed after an erasure, which leaves
    /// only references in the request.
    pub fn of(writer: &Writer, request: &Request, given: &[String], exact: bool) -> Result<Self> {
        let ledger = &writer.ledger;
        let state = &request.state;
        let project = &request.state.project_id;
        let logged = |id: &String| LoggedId::from(writer.key.subject_ref(project, id));
        let mut erased_ids = ids_when_erased(ledger, state)?;
        let is_known = |reference: LoggedId| state.target_ids.contains(&reference) || erased_ids.contains(&reference);
        if let Some(unknown_id) = given.iter().find(|id| !is_known(logged(id))) {
            bail!(invalid("subject", format!("the request does not name {}", quoted(unknown_id))));
        }

        let mut ids = Vec::new();
        let mut people = Vec::new();
        for (plain, reference) in request.plain_ids.iter().zip(&state.target_ids) {
            let Some(id) = plain.as_ref().or_else(|| given.iter().find(|id| logged(id) == *reference)) else {
                bail!(
                    invalid("subject", "the subject was erased after this request was filed, and its id went with it")
                        .hint("give the id with --subject; the package will hold what the erasure left")
                );
            };
            if !ids.contains(id) {
                people.push(id.as_str());
                ids.extend(people::ids_of(ledger, project, id, exact)?);
            }
        }
        ids.extend_from_slice(given);
        let mut seen = BTreeSet::new();
        ids.retain(|id| seen.insert(id.clone()));

        let refusals = several_owners::refusals(ledger, project, &Vec::from_iter(ids.iter().map(String::as_str)))?;
        if let Some(refusal) = ids.iter().find_map(|id| refusals.get(id.as_str())) {
            bail!(refusal.clone());
        }

        let mut warnings = Vec::new();
        if people.len() > 1 {
            let people = quoted_list(&people);
            ensure!(
                exact,
                Kind::AmbiguousSubject
                    .because(format!("a package is for one person, and {people} are not known to be one"))
                    .hint("file a request for each; if they are one person, link them with `forgetctl subject link`")
            );
            warnings.push(format!("one package has the data of {people}: send it only if they are one person"));
        }
        let mut lacks_ids = false;
        if exact {
            let known = People::find(ledger, project, &people, false)?;
            let aliases = people.iter().flat_map(|id| known.of(id).aliases).map(|alias| alias.id);
            let left_out = BTreeSet::from_iter(aliases.filter(|id| !ids.contains(id)));
            if !left_out.is_empty() {
                let [left, taken] = [
                    Vec::from_iter(left_out.iter().map(String::as_str)),
                    Vec::from_iter(ids.iter().map(String::as_str)),
                ];
                let with_data = Presence::open(ledger, project)?.apart_from(&left, &taken)?;
                lacks_ids = left.iter().any(|id| with_data.may_include(id));
                warnings.push(format!("--exact leaves out the data under the aliases {}", quoted_list(left_out)));
            }
        }
        for id in &ids {
            erased_ids.remove(&logged(id));
        }
        if !erased_ids.is_empty() {
            warnings.push(format!(
                "the subject was erased under {}, which the ledger no longer has; what the erasure kept there is \
                 left out unless you give each with --subject",
                counted(erased_ids.len() as u64, "more id")
            ));
        }
        Ok(Self { ids, lacks_ids: lacks_ids || !erased_ids.is_empty(), warnings })
    }
}

/// Returns the references of all ids that the request's subjects had when they were erased. An erasure also deletes the
/// links between a person's ids, so only its receipt still has them.
fn ids_when_erased(ledger: &Ledger, request: &RequestState) -> Result<BTreeSet<LoggedId>> {
    let named = Vec::from_iter(request.target_ids.iter().filter_map(LoggedId::as_reference));
    let erasures = receipts::of_subject(&ledger.db, &named)?.into_iter().map(|stored| stored.receipt);
    let mut ids = BTreeSet::new();
    for (target, mut person) in
        erasures.filter(|receipt| receipt.mode == Mode::Delete).flat_map(|receipt| receipt.detail.aliases)
    {
        person.push(target);
        if person.iter().any(|id| request.target_ids.contains(id)) {
            ids.extend(person);
        }
    }
    Ok(ids)
}
