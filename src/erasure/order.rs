//! What is to be erased, and on whose word.

use crate::keys::Key;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::policies::Policy;
use crate::ledger::unfinished::Rerun;
use crate::proof::ids::LoggedId;
use crate::proof::receipt::{Mode, Original, RequestDates};
use crate::stores::{Claim, Selector};

#[derive(Clone)]
pub struct Target {
    pub logged: LoggedId,
    /// `None` if only the reference is still kept.
    pub id: Option<String>,
}

impl Target {
    /// The log names a target by keyed reference wherever the id itself may be personal.
    pub fn new(key: &Key, project: &str, keyspace: &Keyspace, id: String) -> Self {
        let logged = match keyspace {
            Keyspace::Subjects => key.subject_ref(project, &id).into(),
            Keyspace::Store { .. } => key.store_ref(&keyspace.to_string(), &id).into(),
            Keyspace::Records(_) | Keyspace::Orphans | Keyspace::Requests => LoggedId::impersonal(&id),
        };
        Self { logged, id: Some(id) }
    }

    pub fn impersonal(logged: LoggedId) -> Self {
        Self { id: Some(logged.to_string()), logged }
    }
}

#[derive(Clone)]
pub enum Origin {
    Direct,
    Request(RequestDates),
    Policy(Policy),
    Replay { original: Original, postdated: Vec<String> },
}

/// One order gives one receipt.
#[derive(Clone)]
pub struct Order {
    pub project: String,
    pub mode: Mode,
    pub keyspace: Keyspace,
    pub targets: Vec<Target>,
    pub origin: Origin,
    pub cascade: bool,
    /// Where a list named it.
    pub line: Option<u64>,
}

impl Order {
    pub fn new(project: &str, mode: Mode, keyspace: Keyspace, targets: Vec<Target>, origin: Origin) -> Self {
        Self { project: project.to_owned(), mode, keyspace, targets, origin, cascade: false, line: None }
    }

    /// Each target that still has an id, with its position.
    pub fn ids(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..).zip(&self.targets).filter_map(|(position, target)| Some((position, target.id.as_deref()?)))
    }

    pub fn request(&self) -> Option<&RequestDates> {
        if let Origin::Request(request) = &self.origin { Some(request) } else { None }
    }

    /// Whether a person named the targets just now, and so may have mistyped one.
    pub fn is_from_person(&self) -> bool {
        matches!(self.origin, Origin::Direct | Origin::Request(_))
    }

    pub fn deletes_subjects(&self) -> bool {
        self.mode == Mode::Delete && self.keyspace == Keyspace::Subjects
    }

    pub fn reaches(&self, store: &str) -> bool {
        self.is_from_person()
            && match &self.keyspace {
                Keyspace::Store { store: named, .. } => named == store,
                Keyspace::Orphans => self.ids().any(|(_, id)| id == store),
                _ => self.deletes_subjects(),
            }
    }

    pub fn selector<'a>(&'a self, id: &'a str) -> Selector<'a> {
        match &self.keyspace {
            Keyspace::Store { table, .. } => Selector::Key { table, id },
            Keyspace::Orphans => Selector::Orphans,
            _ => Selector::Subject(id),
        }
    }

    /// What each target, by its position, wants of a store that the order reaches.
    pub fn claims<'a>(&'a self, store: &'a str) -> impl Iterator<Item = (u32, Claim<'a>)> {
        let targets = self.ids().filter(move |&(_, id)| self.keyspace != Keyspace::Orphans || id == store);
        targets.map(move |(target, id)| (target, Claim { store, selector: self.selector(id) }))
    }

    /// How it would be finished if it stopped in a store, and then which stopped erasures it finishes.
    pub fn reruns(&self) -> Vec<Rerun> {
        let direct = match (&self.targets[..], &self.keyspace) {
            ([Target { id: Some(id), .. }], Keyspace::Subjects) => Some(Rerun::Subject(id.clone())),
            ([Target { id: Some(id), .. }], Keyspace::Orphans) => Some(Rerun::Prune(id.clone())),
            _ => None,
        };
        match (&self.origin, self.mode) {
            (Origin::Request(request), _) => [Rerun::Request(request.id.clone())].into_iter().chain(direct).collect(),
            (Origin::Direct, Mode::Delete) => Vec::from_iter(direct),
            _ => Vec::new(),
        }
    }
}
