//! The reply letter for a request in its current state. It claims only what the request, its
//! receipt or its package records.

mod erased;

use anyhow::Result;
use serde::Serialize;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::base::text::{counted, escape};
use crate::base::time::Timestamp;
use crate::ledger::Ledger;
use crate::ledger::requests::{self, Request};
use crate::ledger::unfinished::{self, Rerun};
use crate::ops::package::omissions;
use crate::proof::entry::{Regulation, RequestKind, RequestState, RequestStatus};
use crate::proof::package::Package;
use crate::proof::receipt::Coverage;

/// Mail programs break longer lines.
const WIDTH: usize = 72;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Received,
    Extended,
    /// The erasure has started, but has not finished in every store.
    Begun,
    Refused,
    Done,
}

#[derive(Serialize)]
pub struct Letter {
    pub id: String,
    pub state: Stage,
    pub subject: String,
    pub text: String,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

pub fn reply(ledger: &Ledger, id: &str) -> Result<Letter> {
    let request = requests::get(&ledger.db, id)?;
    let mut body = Body::default();
    let state = &request.state;
    let rerun = Rerun::Request(state.id.clone());
    let stage = match state.status {
        RequestStatus::Approved => Stage::Done,
        RequestStatus::Rejected => Stage::Refused,
        RequestStatus::Pending if unfinished::find(&ledger.db, &state.project_id, &rerun)?.is_some() => Stage::Begun,
        RequestStatus::Pending if state.extended_at.is_some() => Stage::Extended,
        RequestStatus::Pending => Stage::Received,
    };
    let wish = match state.kind {
        RequestKind::Erasure => "to erase your data",
        RequestKind::Access => "for a copy of your data",
    };
    body.add_paragraph("Hello,");
    body.add_paragraph(format!("We received your request {wish} on {}.", state.received_at.in_words()));
    match (stage, &state.package, &state.forget_id) {
        (Stage::Done, Some(package), _) => describe_package(&mut body, package, state.regulation),
        (Stage::Done, None, receipt) => {
            erased::describe(&mut body, ledger, state, receipt.as_deref().unwrap_or_default())?
        }
        (Stage::Refused, ..) => describe_refusal(&mut body, &request),
        (Stage::Received | Stage::Extended | Stage::Begun, ..) => describe_pending(&mut body, &request, stage),
    }
    body.add_paragraph("Kind regards");
    let due =
        if state.status == RequestStatus::Pending { format!("\nDue: {}", state.due_at.day()) } else { String::new() };
    body.paragraphs.push(format!("Reference: {}\nReceived: {}{due}", state.id, state.received_at.day()));
    let subject = format!("Your request {wish}");
    let text = body.paragraphs.join("\n\n");
    Ok(Letter { id: request.state.id, state: stage, subject, text, warnings: body.warnings })
}

fn describe_pending(body: &mut Body, Request { state, extension_reason, .. }: &Request, stage: Stage) {
    if stage == Stage::Begun {
        body.add_paragraph("We have begun the erasure, but it is not finished: some of your data may still be stored.");
    }
    if state.extended_at.is_some() {
        body.reason("We need more time to answer it.", extension_reason);
    }
    let due = state.due_at.in_words();
    if state.is_overdue(Timestamp::now()) {
        body.add_paragraph(format!("Our answer was due by {due}. We are sorry that it is late."));
        body.right_to_complain(state.regulation);
    } else {
        body.add_paragraph(format!(
            "We will answer by {due}, as the {} requires.",
            state.regulation.to_string().to_uppercase()
        ));
    }
}

fn describe_refusal(body: &mut Body, Request { state, rejection_reason, .. }: &Request) {
    body.reason("We have refused it, and will not act on it.", rejection_reason);
    body.right_to_complain(state.regulation);
}

fn describe_package(body: &mut Body, Package { sha256, contents }: &Package, regulation: Regulation) {
    let found = match contents.records {
        0 => {
            let but = if contents.coverage == Coverage::Full { "" } else { " that we can send you" };
            format!("We found no data about you{but}. The zip file that comes with this letter says where we looked.")
        }
        records => format!("The zip file that comes with this letter holds {} about you.", counted(records, "record")),
    };
    body.add_paragraph(format!(
        "{found} Unpack it, and open index.html in any browser. The file data.json has the same in a form that \
         programs can read."
    ));
    match contents.coverage {
        Coverage::Full => body.list("We left out only this:", omissions(contents)),
        Coverage::Partial => {
            body.list("We met your request only in part. This copy may not be complete:", omissions(contents))
        }
    }
    body.add_paragraph("We did not erase or change anything in making it. It does not cover backups.");
    body.add_paragraph(format!("You can check that the file is the one we made by its SHA-256 checksum: {sha256}"));
    body.right_to_complain(regulation);
}

#[derive(Default)]
struct Body {
    paragraphs: Vec<String>,
    /// Warnings for the operator, which are not part of the letter.
    warnings: Vec<String>,
}

fn wrapped(text: &str, first: &str, rest: &str) -> String {
    let options =
        Options::new(WIDTH).word_separator(WordSeparator::AsciiSpace).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&escape(text), options.break_words(false).initial_indent(first).subsequent_indent(rest))
}

impl Body {
    fn add_paragraph(&mut self, text: impl AsRef<str>) {
        self.paragraphs.push(wrapped(text.as_ref(), "", ""));
    }

    /// Adds `opening` and a bulleted list, or nothing if there are no items.
    fn list(&mut self, opening: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.add_paragraph(opening);
            self.paragraphs.push(Vec::from_iter(items.iter().map(|item| wrapped(item, "  - ", "    "))).join("\n"));
        }
    }

    /// Adds the decision and the operator's reason. Every line of the reason is indented, so that
    /// it cannot be mistaken for the letter's own text.
    fn reason(&mut self, decision: &str, reason: &str) {
        if reason.is_empty() {
            self.warnings.push("the reason is no longer kept: add it to the letter".to_owned());
            return self.add_paragraph(decision);
        }
        self.add_paragraph(format!("{decision} The reason is:"));
        self.paragraphs.push(Vec::from_iter(reason.lines().map(|line| wrapped(line, "    ", "    "))).join("\n"));
    }

    fn right_to_complain(&mut self, regulation: Regulation) {
        self.add_paragraph(match regulation {
            Regulation::Gdpr => {
                "You have the right to complain to a data protection supervisory authority, and to seek a remedy in court."
            }
            Regulation::Ccpa => {
                "You have the right to complain to the California Privacy Protection Agency, or to the Attorney \
                 General of California."
            }
        });
    }
}

fn decided_on(state: &RequestState) -> String {
    state.decided_at.unwrap_or(state.created_at).in_words()
}
