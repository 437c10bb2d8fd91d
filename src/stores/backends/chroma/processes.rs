//! Finds a running Chroma. Chroma takes no lock, but it keeps its database and its loaded indexes
//! open.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The name of Linux's initial PID namespace, from which every process is visible.
const OUTERMOST_NAMESPACE: &str = "pid:[4026531836]";

#[derive(Debug, PartialEq)]
pub enum Use {
    By(u32),
    None,
    /// No visible process uses the files, but some processes could not be inspected.
    NoneSeen,
}

/// Looks for a process that has one of the files open. `processes` is `/proc`, except in tests.
pub fn use_of(files: &[PathBuf], processes: &Path) -> Use {
    let names: HashSet<_> = files.iter().filter_map(|file| file.file_name()).collect();
    let inodes: HashSet<_> = files.iter().filter_map(|file| inode(file).ok()).collect();
    let has_open = |process: &Path| -> io::Result<bool> {
        for descriptor in fs::read_dir(process.join("fd"))? {
            let link = descriptor?.path();
            // Compare the name first, because `stat` on an unrelated file could hang on its file
            // system. The inode then decides, because a container sees the folder at another path.
            let is_ours = fs::read_link(&link).and_then(|target| {
                Ok(target.file_name().is_some_and(|name| names.contains(name)) && inodes.contains(&inode(&link)?))
            });
            if false_if_gone(is_ours)? {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let Ok(entries) = fs::read_dir(processes) else { return Use::NoneSeen };
    let own = fs::read_link(processes.join("self")).unwrap_or_default();
    // If process 1 is hidden, as with `hidepid`, so are all the processes of other accounts.
    let mut sees_all = processes.join("1").exists()
        && fs::read_link(processes.join("self/ns/pid")).is_ok_and(|name| name == Path::new(OUTERMOST_NAMESPACE));
    for entry in entries.flatten().filter(|entry| entry.file_name() != own) {
        let Some(id) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
        match false_if_gone(has_open(&entry.path())) {
            Ok(true) => return Use::By(id),
            Ok(false) => {}
            // In the outermost namespace, process 1 is the system's init. Even root may be kept from inspecting it.
            Err(_) if id == 1 => {}
            Err(_) => sees_all = false,
        }
    }
    if sees_all && !files.iter().any(|file| may_be_on_network(file)) { Use::None } else { Use::NoneSeen }
}

/// Whether another machine may have the file open.
#[cfg(target_os = "linux")]
fn may_be_on_network(file: &Path) -> bool {
    /// The numbers that `statfs` gives for NFS, SMB, CIFS, SMB2, Ceph, 9P, Lustre and FUSE.
    const NETWORK: [u32; 8] =
        [0x6969, 0x517B, 0xFF53_4D42, 0xFE53_4D42, 0x00C3_6400, 0x0102_1997, 0x0BD0_0BD0, 0x6573_5546];
    nix::sys::statfs::statfs(file).is_ok_and(|system| NETWORK.contains(&(system.filesystem_type().0 as u32)))
}

#[cfg(not(target_os = "linux"))]
fn may_be_on_network(_: &Path) -> bool {
    true
}

fn inode(path: &Path) -> io::Result<(u64, u64)> {
    path.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Treats "not found" as `false`, because a process may end or close a file while it is inspected.
fn false_if_gone(answer: io::Result<bool>) -> io::Result<bool> {
    answer.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(false) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_a_full_view_shows_that_nothing_runs() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for folder in ["ours", "theirs", "proc/1/fd", "proc/7/fd", "proc/7/ns", "proc/8"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        for (file, descriptor) in [("ours/chroma.sqlite3", "proc/7/fd/3"), ("theirs/chroma.sqlite3", "proc/1/fd/3")] {
            fs::write(at(file), "").unwrap();
            symlink(at(file), at(descriptor)).unwrap();
        }
        symlink("7", at("proc/self")).unwrap();
        let files = [at("ours/chroma.sqlite3")];
        assert_eq!(use_of(&files, &at("absent")), Use::NoneSeen);
        assert_eq!(use_of(&files, &at("proc")), Use::NoneSeen);
        symlink(OUTERMOST_NAMESPACE, at("proc/7/ns/pid")).unwrap();
        assert_eq!(use_of(&files, &at("proc")), Use::None);
        // A process whose descriptors cannot be listed.
        fs::write(at("proc/8/fd"), "").unwrap();
        assert_eq!(use_of(&files, &at("proc")), Use::NoneSeen);
        symlink(&files[0], at("proc/1/fd/4")).unwrap();
        assert_eq!(use_of(&files, &at("proc")), Use::By(1));
    }
}
