//! Built-in maps. The ledger keeps only a preset's name, so a store's map follows the release.

/// Each kind of store lists its own presets.
pub struct Preset {
    pub name: &'static str,
    /// The map, as JSON.
    pub map: &'static str,
}

/// mem0's memories. They have a history in another file, so the engine knows these two presets by name.
pub const MEM0: &str = "mem0";
/// The only preset of connectors, which `--program` implies.
pub const CONNECTOR: &str = "connector";
/// mem0's history file.
pub const MEM0_HISTORY: &str = "mem0-history";
