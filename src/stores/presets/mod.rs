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
            Self::LanggraphCheckpoints => include_str!("sqlite/langgraph-checkpoints.json"),
            Self::LanggraphStore => include_str!("sqlite/langgraph-store.json"),
            Self::OpenaiAgents => include_str!("sqlite/openai-agents.json"),
            Self::Agno => include_str!("sqlite/agno.json"),
            Self::Mem0History => include_str!("sqlite/mem0-history.json"),
            Self::GoogleAdk => include_str!("google-adk.json"),
            Self::SqliteVec => include_str!("sqlite/sqlite-vec.json"),
            Self::Mem0 | Self::Haki | Self::Chroma => return None,
        })
    }

    pub fn for_postgres(self) -> Option<&'static str> {
        Some(match self {
            Self::LanggraphCheckpoints => include_str!("postgres/langgraph-checkpoints.json"),
            Self::LanggraphStore => include_str!("postgres/langgraph-store.json"),
            Self::Agno => include_str!("postgres/agno.json"),
            Self::Mem0 => include_str!("postgres/mem0.json"),
            Self::Haki => include_str!("postgres/haki.json"),
            Self::GoogleAdk => include_str!("google-adk.json"),
            Self::OpenaiAgents | Self::Mem0History | Self::Chroma | Self::SqliteVec => return None,
        })
    }
}
