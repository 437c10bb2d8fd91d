//! Erases from a database and its history files. They cannot commit together, so each pass commits one, and
//! the database comes last: while a memory stands, a rerun can find its history.

use anyhow::Result;

use super::ScrubScope;
use super::reader::{WithHistory, of_memories};
use crate::stores::api::row::Rows;
use crate::stores::api::session::{Claim, Commit, Deletion, Erased, Eraser};

impl WithHistory<dyn Eraser> {
    fn first_to_commit(&self, to_delete: &Rows) -> Option<usize> {
        self.files.iter().position(|file| !file.own(to_delete).is_empty())
    }

    fn for_memories<T>(claims: &[Claim<'_>], whole: &Deletion<'_>, step: impl FnOnce(&Deletion<'_>) -> T) -> T {
        step(&Deletion { claims, to_delete: &of_memories(whole.to_delete), held: &of_memories(whole.held), ..*whole })
    }

    fn claims_on_memories<'c>(&self, deletion: &Deletion<'c>) -> Vec<Claim<'c>> {
        let is_for_file =
            |claim: &Claim<'_>| self.file_of(claim.store).is_some() && self.is_in_file(claim.store, claim.selector);
        deletion.claims.iter().copied().filter(|claim| !is_for_file(claim)).collect()
    }
}

impl Eraser for WithHistory<dyn Eraser> {
    fn has_committed(&self, ticket: &str) -> Result<bool> {
        self.memories.has_committed(ticket)
    }

    fn companions(&self) -> Vec<(&str, &dyn Eraser)> {
        self.files.iter().map(|file| (&*file.path, &*file.reader)).collect()
    }

    fn first_portion(&self, to_delete: &Rows) -> Option<(&str, Rows)> {
        let file = &self.files[self.first_to_commit(to_delete)?];
        Some((&file.path, file.all_marked(&file.own(to_delete))))
    }

    /// Every pass deletes everywhere, so that nothing commits if any part would fail.
    fn erase(&self, deletion: &Deletion<'_>) -> Result<Erased> {
        let mut erased =
            Self::for_memories(&self.claims_on_memories(deletion), deletion, |part| self.memories.erase(part))?;
        for file in self.files.iter().rev() {
            let to_delete = &file.own(deletion.to_delete);
            let held = &file.own(deletion.held);
            let Erased { ticket, .. } =
                file.reader.erase(&Deletion { claims: &[], to_delete, overwritten: &Rows::new(), held })?;
            if !to_delete.is_empty() {
                erased =
                    Erased { ticket, scrub_state: serde_json::to_string(&ScrubScope::History(file.path.clone()))? };
            }
        }
        Ok(erased)
    }

    fn commit(mut self: Box<Self>, deletion: &Deletion<'_>) -> Result<Commit> {
        let Some(first) = self.first_to_commit(deletion.to_delete) else {
            return Self::for_memories(&self.claims_on_memories(deletion), deletion, |part| self.memories.commit(part));
        };
        Ok(match self.files.swap_remove(first).reader.commit(deletion)? {
            Commit::Done => Commit::Overtaken,
            other => other,
        })
    }
}
