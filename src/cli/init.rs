use anyhow::Result;
use serde::Serialize;

use super::shared::globals::Context;
use super::shared::output;
use crate::base::text::quoted;
use crate::ops::init::{self, Setup};
use crate::ops::rekey;

/// Create a ledger, with its key and its audit log
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl init --ledger memory.db --audit-log /var/log/memory.audit.jsonl")]
pub struct Args {
    /// Replace a lost key: keep the records, and start a new log
    #[arg(long)]
    rekey: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    ledger: &'a str,
    key_file: &'a str,
    audit_log: &'a str,
    #[serde(flatten)]
    setup: &'a Setup,
    message: &'static str,
}

const ADVICE: &str =
    "Back up the key. Keep the audit log outside the ledger's backups:\nit is what erases again after a restore.";

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let location = &context.location;
        let setup = if self.rekey {
            rekey::rekey(location, &context.actor())?
        } else {
            init::init(location, &context.actor())?
        };
        let mut warnings: Vec<_> =
            setup.set_aside.iter().map(|path| format!("the earlier file is kept as {}", path.display())).collect();
        if setup.rekeyed {
            warnings.push(
                "earlier subject references no longer resolve, and import no longer skips what was erased before"
                    .to_owned(),
            );
        }
        warnings.extend(setup.ended_holds.iter().map(|hold| {
            format!(
                "the hold that {} placed in {} at {} has ended, since only the earlier key knew its subject; \
                 place it again with `forgetctl hold add`",
                hold.created_by,
                quoted(&hold.project_id),
                hold.created_at.to_the_second()
            )
        }));
        if setup.replay_required {
            let consequence = if setup.rekeyed {
                "its later erasures and holds cannot be replayed; repeat them"
            } else {
                "run `forgetctl log replay`"
            };
            warnings.push(format!("the audit log is ahead of this ledger: {consequence}"));
        }
        let ledger = location.ledger.display().to_string();
        let key_file = location.key.display().to_string();
        let audit_log = location.audit_log.display().to_string();
        let document =
            Document { ledger: &ledger, key_file: &key_file, audit_log: &audit_log, setup: &setup, message: ADVICE };
        context.show(&document, &warnings, || {
            let heading = if setup.rekeyed {
                "Gave the ledger a new key"
            } else if setup.created {
                "Created a ledger"
            } else {
                "The ledger is there already"
            };
            let files = output::fields(
                heading,
                [("Ledger", ledger.clone()), ("Key", key_file.clone()), ("Audit log", audit_log.clone())],
            );
            format!("{files}\n\nThe verifier key, for auditors:\n{}\n\n{ADVICE}", setup.verifier_key)
        })
    }
}
