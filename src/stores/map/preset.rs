//! The built-in maps. A store keeps only a preset's name, so its map follows the release.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Preset {
    LanggraphCheckpoints,
    LanggraphStore,
    OpenaiAgents,
    Agno,
    Mem0History,
    Mem0,
    Haki,
    Chroma,
    GoogleAdk,
    SqliteVec,
}

impl Preset {
    pub fn for_sqlite(self) -> Option<&'static str> {
        Some(match self {
            Self::LanggraphCheckpoints => include_str!("../backends/sqlite/presets/langgraph-checkpoints.json"),
            Self::LanggraphStore => include_str!("../backends/sqlite/presets/langgraph-store.json"),
            Self::OpenaiAgents => include_str!("../backends/sqlite/presets/openai-agents.json"),
            Self::Agno => include_str!("../backends/sqlite/presets/agno.json"),
            Self::Mem0History => include_str!("../backends/sqlite/presets/mem0-history.json"),
            Self::GoogleAdk => include_str!("../sql/presets/google-adk.json"),
            Self::SqliteVec => include_str!("../backends/sqlite/presets/sqlite-vec.json"),
            Self::Mem0 | Self::Haki | Self::Chroma => return None,
        })
    }

    pub fn for_postgres(self) -> Option<&'static str> {
        Some(match self {
            Self::LanggraphCheckpoints => include_str!("../backends/postgres/presets/langgraph-checkpoints.json"),
            Self::LanggraphStore => include_str!("../backends/postgres/presets/langgraph-store.json"),
            Self::Agno => include_str!("../backends/postgres/presets/agno.json"),
            Self::Mem0 => include_str!("../backends/postgres/presets/mem0.json"),
            Self::Haki => include_str!("../backends/postgres/presets/haki.json"),
            Self::GoogleAdk => include_str!("../sql/presets/google-adk.json"),
            Self::OpenaiAgents | Self::Mem0History | Self::Chroma | Self::SqliteVec => return None,
        })
    }
}
