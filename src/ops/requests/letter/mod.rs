//! The letter for a request's state. It claims nothing that the request, its receipt or its package does not.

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
    /// An erasure that has yet to pass through a store.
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
    body.say("Hello,");
    body.say(format!("We received your request {wish} on {}.", state.received_at.in_words()));
    match (stage, &state.package, &state.forget_id) {
        (Stage::Done, Some(package), _) => sent(&mut body, package, state.regulation),
        (Stage::Done, None, receipt) => erased::tell(&mut body, ledger, state, receipt.as_deref().unwrap_or_default())?,
        (Stage::Refused, ..) => refused(&mut body, &request),
        (Stage::Received | Stage::Extended | Stage::Begun, ..) => waiting(&mut body, &request, stage),
    }
    body.say("Kind regards");
    let due =
        if state.status == RequestStatus::Pending { format!("\nDue: {}", state.due_at.day()) } else { String::new() };
    body.paragraphs.push(format!("Reference: {}\nReceived: {}{due}", state.id, state.received_at.day()));
    let subject = format!("Your request {wish}");
    let text = body.paragraphs.join("\n\n");
    Ok(Letter { id: request.state.id, state: stage, subject, text, warnings: body.warnings })
}

fn waiting(body: &mut Body, Request { state, extension_reason, .. }: &Request, stage: Stage) {
    if stage == Stage::Begun {
        body.say("We have begun the erasure, but it is not finished: some of your data may still be stored.");
    }
    if state.extended_at.is_some() {
        body.reason("We need more time to answer it.", extension_reason);
    }
    let due = state.due_at.in_words();
    if state.is_overdue(Timestamp::now()) {
        body.say(format!("Our answer was due by {due}. We are sorry that it is late."));
        body.right_to_complain(state.regulation);
    } else {
        body.say(format!("We will answer by {due}, as the {} requires.", state.regulation.to_string().to_uppercase()));
    }
}

fn refused(body: &mut Body, Request { state, rejection_reason, .. }: &Request) {
    body.reason("We have refused it, and will not act on it.", rejection_reason);
    body.right_to_complain(state.regulation);
}

fn sent(body: &mut Body, Package { sha256, contents }: &Package, regulation: Regulation) {
    let found = match contents.records {
        0 => {
            let but = if contents.coverage == Coverage::Full { "" } else { " that we can send you" };
            format!("We found no data about you{but}. The zip file that comes with this letter says where we looked.")
        }
        records => format!("The zip file that comes with this letter holds {} about you.", counted(records, "record")),
    };
    body.say(format!(
        "{found} Unpack it, and open index.html in any browser. The file data.json has the same in a form that \
         programs can read."
    ));
    match contents.coverage {
        Coverage::Full => body.list("We left out only this:", omissions(contents)),
        Coverage::Partial => {
            body.list("We met your request only in part. This copy may not be complete:", omissions(contents))
        }
    }
    body.say("We did not erase or change anything in making it. It does not cover backups.");
    body.say(format!("You can check that the file is the one we made by its SHA-256 checksum: {sha256}"));
    body.right_to_complain(regulation);
}

#[derive(Default)]
struct Body {
    paragraphs: Vec<String>,
    /// For the operator.
    warnings: Vec<String>,
}

fn filled(text: &str, first: &str, rest: &str) -> String {
    let options =
        Options::new(WIDTH).word_separator(WordSeparator::AsciiSpace).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&escape(text), options.break_words(false).initial_indent(first).subsequent_indent(rest))
}

impl Body {
    fn say(&mut self, text: impl AsRef<str>) {
        self.paragraphs.push(filled(text.as_ref(), "", ""));
    }

    /// Nothing, if there are no items.
    fn list(&mut self, opening: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.say(opening);
            self.paragraphs.push(Vec::from_iter(items.iter().map(|item| filled(item, "  - ", "    "))).join("\n"));
        }
    }

    /// Each of its lines is set in, so that none can pass for the letter's own.
    fn reason(&mut self, decision: &str, reason: &str) {
        if reason.is_empty() {
            self.warnings.push("the reason is no longer kept: add it to the letter".to_owned());
            return self.say(decision);
        }
        self.say(format!("{decision} The reason is:"));
        self.paragraphs.push(Vec::from_iter(reason.lines().map(|line| filled(line, "    ", "    "))).join("\n"));
    }

    fn right_to_complain(&mut self, regulation: Regulation) {
        self.say(match regulation {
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
