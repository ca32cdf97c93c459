//! What a coordinator and a worker say to each other of a batch of whole traits.
//!
//! The one broadcast is a [`Brief`]. A task is some traits' places in its request, and its answer those that
//! were [`Finished`]. A trait that failed is left for the coordinator, which may have more memory, and says why.

use std::{collections::BTreeMap, fs, io, path::Path};

use fineloci_analysis::{Digest, Request};
use fineloci_tasks::{Encapsulated, Transcript};
use serde::{Deserialize, Serialize};

use crate::folder::{MANIFEST, files_in};

/// Owned where it is read, and borrowed where it is written.
#[derive(Serialize, Deserialize)]
pub struct Brief<Request, Panel> {
    pub request: Request,
    pub panel: Option<Panel>,
    /// A worker whose files or arithmetic differ would get other results, so it declines.
    pub digest: Digest,
    pub arithmetic: String,
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    /// Its place in the request.
    pub index: usize,
    pub transcript: Transcript,
    files: BTreeMap<String, Encapsulated>,
}

impl Finished {
    pub fn read(index: usize, transcript: Transcript, folder: &Path) -> io::Result<Self> {
        let read = |name: std::path::PathBuf| {
            Ok((name.to_string_lossy().into(), Encapsulated(fs::read(folder.join(name))?)))
        };
        let files = files_in(folder)?.into_iter().map(read).collect::<io::Result<_>>()?;
        Ok(Self { index, transcript, files })
    }

    /// Writes the files that the request should have. A worker has no say in their names.
    pub fn write(&self, request: &Request, folder: &Path) -> io::Result<()> {
        crate::files(request).into_iter().chain([MANIFEST]).try_for_each(|name| {
            self.files.get(name).map_or(Ok(()), |it| fs::write(folder.join(name), &it.0))
        })
    }
}
