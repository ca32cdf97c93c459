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
use fineloci_coloc::{Pair, Priors, Verdict, colocalise};
use fineloci_tasks::Progress;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::{Error, StoredResult, error::failed_at, report, stored::Record};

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
    let mut files = vec![(INDEX, page.map_err(failed_at(&folder.join(INDEX)))?)];
    files.extend((!columns.is_empty()).then(|| ("signals.tsv", combined(&traits, &columns))));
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
    let pairs = colocalise(&tables, Priors::default(), memory)?.pairs.into_iter();
    let with_places = |it: Pair| (it.sides.each_ref().map(|side| places[side.origin.order[0]]), it);
    Ok(pairs.filter(|it| it.verdict == Verdict::Shared).map(with_places).collect())
}

fn combined(traits: &[Listed], columns: &IndexSet<String>) -> String {
    let line = |first: &str, cells: Vec<&str>| format!("{first}\t{}\n", cells.join("\t"));
    let mut table = line("trait", columns.iter().map(String::as_str).collect());
    for Listed { result, signals } in traits {
        for row in signals {
            let cells = columns.iter().map(|it| row.get(it).map_or("NA", String::as_str));
            table += &line(result.summary["trait"].as_str().unwrap_or_default(), cells.collect());
        }
    }
    table
}

/// Returns the names of the files that are the user's.
fn replace<'a>(folder: &Path, files: &[(&'a str, String)]) -> io::Result<Vec<&'a str>> {
    let checksum = |bytes: &[u8]| Checksum::default().and_bytes(bytes).finish();
    let earlier =
        fs::read(folder.join(RECORD)).ok().and_then(|it| serde_json::from_slice(&it).ok());
    let earlier = earlier.map(|it: Written| it.checksums).unwrap_or_default();
    let (mut ours, mut kept, mut checksums) = (Vec::new(), Vec::new(), Vec::new());
    for (name, text) in files {
        let present = folder.join(name).symlink_metadata().is_ok();
        let found = fs::read(folder.join(name)).ok().map(|it| checksum(&it));
        if present && !found.as_ref().is_some_and(|it| earlier.contains(it)) {
            kept.push(*name);
            continue;
        }
        // With the old checksum too, a file is still known if this stops half way.
        checksums.extend(found.into_iter().chain([checksum(text.as_bytes())]));
        ours.push((*name, text));
    }
    let record = serde_json::to_string(&Written { format_version: FORMAT_VERSION, checksums })?;
    for (name, text) in [(RECORD, &record)].into_iter().chain(ours) {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".fineloci-partial-").permissions(Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(folder.join(name))?;
    }
    Ok(kept)
}
