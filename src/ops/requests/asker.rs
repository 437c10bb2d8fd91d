//! The ids under which the data of an access request's subject is sought.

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

pub struct Asker {
    pub ids: Vec<String>,
    pub warnings: Vec<String>,
}

impl Asker {
    /// `given` has the ids that an erasure has left only as references.
    pub fn of(writer: &Writer, request: &Request, given: &[String], exact: bool) -> Result<Self> {
        let ledger = &writer.ledger;
        let state = &request.state;
        let project = &request.state.project_id;
        let logged = |id: &String| LoggedId::from(writer.key.subject_ref(project, id));
        let mut erased_ids = ids_when_erased(ledger, state)?;
        let is_known = |reference: LoggedId| state.target_ids.contains(&reference) || erased_ids.contains(&reference);
        if let Some(stranger) = given.iter().find(|id| !is_known(logged(id))) {
            bail!(invalid("subject", format!("the request does not name {}", quoted(stranger))));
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
        if exact {
            let known = People::find(ledger, project, &people, false)?;
            let aliases = people.iter().flat_map(|id| known.of(id).aliases).map(|alias| alias.id);
            let left_out = BTreeSet::from_iter(aliases.filter(|id| !ids.contains(id)));
            if !left_out.is_empty() {
                warnings.push(format!("--exact leaves out the data under the aliases {}", quoted_list(left_out)));
            }
        }
        ids.iter().for_each(|id| _ = erased_ids.remove(&logged(id)));
        if !erased_ids.is_empty() {
            warnings.push(format!(
                "the subject was erased under {}, which the ledger no longer has; what the erasure kept there is \
                 left out unless you give each with --subject",
                counted(erased_ids.len() as u64, "more id")
            ));
        }
        Ok(Self { ids, warnings })
    }
}

/// An erasure takes the links between a person's ids too, so only receipts still know them.
fn ids_when_erased(ledger: &Ledger, request: &RequestState) -> Result<BTreeSet<LoggedId>> {
    let named = Vec::from_iter(request.target_ids.iter().filter_map(LoggedId::as_reference));
    let erasures = receipts::of_subject(&ledger.db, &named)?.into_iter().map(|stored| stored.receipt);
    let mut ids = BTreeSet::new();
    for (target, mut person) in erasures.filter(|it| it.mode == Mode::Delete).flat_map(|it| it.detail.aliases) {
        person.push(target);
        if person.iter().any(|id| request.target_ids.contains(id)) {
            ids.extend(person);
        }
    }
    Ok(ids)
}
