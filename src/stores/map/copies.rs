//! Places outside a map's reach that hold copies of a store's data.

use std::path::Path;

use serde::Deserialize;

/// A place that holds copies of a table's rows. A receipt lists it under `out_of_reach` when such a row is deleted.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CopiedTo {
    /// What receipts call the place.
    pub name: String,
    /// True for the rows that have a copy there. By default, all have.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// Whether erasing a whole subject takes the copies too, so that they stay only when single records are deleted.
    #[serde(default)]
    pub goes_with_subject: bool,
}

/// Whether `relative` leads from `folder` to a file or to a folder that is not empty. If its last part begins with
/// `*`, any name with that ending counts.
pub fn is_present(folder: &Path, relative: &str) -> bool {
    let (parent, name) = relative.rsplit_once('/').unwrap_or(("", relative));
    let parent = folder.join(parent);
    let Some(ending) = name.strip_prefix('*') else { return has_content(&parent.join(name)) };
    let mut entries = parent.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().ends_with(ending) && has_content(&entry.path()))
}

fn has_content(path: &Path) -> bool {
    path.read_dir().map_or_else(|_| path.exists(), |mut entries| entries.next().is_some())
}
