//! `signals.tsv` and `index.html` beside the folders of several traits.
//!
//! They are made from those folders alone, so they are made anew whenever a trait is added. A hidden file
//! has their checksums, and a file that has another is the user's, which is never replaced.

use std::{
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use fineloci_analysis::Checksum;
use fineloci_coloc::{Pair, Priors};
use fineloci_tasks::Progress;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::{Error, StoredResult, error::failed_at, report, stored::Record, tables};

const RECORD: &str = ".fineloci-overview.json";
const FORMAT_VERSION: u32 = 1;
const INDEX: &str = "index.html";

#[derive(Serialize, Deserialize)]
struct Written {
    format_version: u32,
    checksums: Vec<String>,
}

/// One trait's result, and the rows of its `signals.tsv`.
pub(crate) struct Listed {
    pub result: StoredResult,
    pub signals: Vec<Record>,
}

/// Returns whether the index was written.
pub fn write_overview(folder: &Path, memory: u64, progress: &dyn Progress) -> Result<bool, Error> {
    progress.begin("listing the traits' signals", None);
    let (mut traits, mut columns) = (Vec::new(), IndexSet::new());
    for result in StoredResult::inside(folder)? {
        let signals = result.signals()?.unwrap_or_default();
        columns.extend(signals.columns);
        traits.push(Listed { result, signals: signals.rows });
    }
    let page = report::index(&traits, &shared_signals(&traits, memory)?);
    let page = page.map_err(failed_at(&folder.join(INDEX)))?.into_bytes();
    let table = (!columns.is_empty()).then(|| tables::all_signals(&traits, &columns));
    let files = [(INDEX, Some(page)), ("signals.tsv", table)];
    let kept = replace(folder, &files).map_err(failed_at(folder))?;
    for name in &kept {
        let path = folder.join(name);
        progress.warn(&format!(
            "{} is not as fineloci wrote it, so it is left as it is",
            path.display()
        ));
    }
    Ok(!kept.contains(&INDEX))
}

/// Each with the places of its two traits.
fn shared_signals(traits: &[Listed], memory: u64) -> Result<Vec<([usize; 2], Pair)>, Error> {
    // Those of a scan, or of an earlier release, have no Bayes factors.
    let tables = traits
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((at, it.result.bayes_factors().ok()?)));
    let (places, tables): (Vec<_>, Vec<_>) = tables.unzip();
    let pairs = fineloci_coloc::shared_signals(&tables, Priors::default(), memory)?.into_iter();
    let with_places = |it: Pair| (it.sides.each_ref().map(|side| places[side.origin.order[0]]), it);
    Ok(pairs.map(with_places).collect())
}

/// A file with no content is removed. Returns the names of those that are in the way, and are the user's.
fn replace<'a>(folder: &Path, files: &[(&'a str, Option<Vec<u8>>)]) -> io::Result<Vec<&'a str>> {
    let checksum = |bytes: &Vec<u8>| Checksum::default().and_bytes(bytes).finish();
    let earlier =
        fs::read(folder.join(RECORD)).ok().and_then(|it| serde_json::from_slice(&it).ok());
    let earlier = earlier.map(|it: Written| it.checksums).unwrap_or_default();
    let (mut ours, mut kept, mut checksums) = (Vec::new(), Vec::new(), Vec::new());
    for (name, content) in files {
        let path = folder.join(name);
        let found = fs::read(&path).ok().map(|it| checksum(&it)).filter(|it| earlier.contains(it));
        match content {
            Some(_) if found.is_none() && path.symlink_metadata().is_ok() => kept.push(*name),
            Some(content) => {
                // With the old checksum too, a file is still known if this stops half way.
                checksums.extend(found.into_iter().chain([checksum(content)]));
                ours.push((*name, content));
            }
            None if found.is_some() => fs::remove_file(path)?,
            None => (),
        }
    }
    let record = serde_json::to_vec(&Written { format_version: FORMAT_VERSION, checksums })?;
    for (name, content) in [(RECORD, &record)].into_iter().chain(ours) {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".fineloci-partial-").permissions(Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(folder.join(name))?;
    }
    Ok(kept)
}
