//! The result folder of `coloc`.

use std::path::{Path, PathBuf};

use fineloci_coloc::{Colocalisation, Priors, Table, Verdict, colocalise};
use fineloci_tasks::Progress;
use indexmap::IndexMap;
use serde_json::json;

use crate::{
    Error, StoredError, StoredResult, error::write_file, folder::SUMMARY, report,
    summary::FORMAT_VERSION, tables,
};

pub const FILES: [&str; 3] = [SUMMARY, "coloc.tsv", report::FILE];

/// Each result folder's table and then each other table, with what the user called them.
fn find_tables(inputs: &[PathBuf]) -> Result<(Vec<Table>, Vec<String>), StoredError> {
    let (folders, files): (Vec<_>, Vec<_>) = inputs.iter().partition(|it| it.is_dir());
    let results =
        folders.into_iter().map(|it| StoredResult::all(it)).collect::<Result<Vec<_>, _>>()?;
    let mut results: Vec<_> = results.into_iter().flatten().collect();
    // Like other tables of many traits, these pass by the rest.
    results.sort_by_key(StoredResult::is_molecular);
    let mut builds = results.iter().filter_map(|it| {
        Some((
            it.folder.clone(),
            it.summary["settings"]["inputs"]["genome_build"].as_str()?.to_owned(),
        ))
    });
    if let Some(first) = builds.next()
        && let Some(other) = builds.find(|it| it.1 != first.1)
    {
        return Err(StoredError::Builds(first.0, first.1, other.0, other.1));
    }
    let mut tables =
        results.iter().map(StoredResult::bayes_factors).collect::<Result<Vec<_>, _>>()?;
    if let ([only], []) = (&results[..], &files[..])
        && !only.is_molecular()
    {
        return Err(StoredError::OneTrait(only.folder.clone()));
    }
    tables.extend(files.iter().map(|&path| Table { path: path.clone(), numbers: None }));
    let names = results.iter().map(|it| &it.folder).chain(files).map(|it| it.display().to_string());
    Ok((tables, names.collect()))
}

/// `inputs` are result folders, folders of several traits' results, and tables. `folder` exists and is empty.
pub fn write(
    inputs: &[PathBuf],
    priors: Priors,
    memory: u64,
    progress: &dyn Progress,
    folder: &Path,
) -> Result<(), Error> {
    let (tables, sources) = find_tables(inputs)?;
    progress.begin("comparing the signals", None);
    let Colocalisation { signals, pairs } = colocalise(&tables, priors, memory)?;
    let count = |verdict| pairs.iter().filter(|it| it.verdict == verdict).count();
    let (unjudged, mut warnings) = (count(Verdict::TooFewVariants), Vec::new());
    if unjudged > 0 {
        progress.warn(warnings.push_mut(format!(
            "{unjudged} of {} pairs of signals share too few variants to judge: one trait lacks the \
             other's likeliest. If most do, check that the positions are on one genome build",
            pairs.len()
        )));
    }
    let verdicts: IndexMap<&str, _> =
        Verdict::ALL.into_iter().map(|it| (it.into(), count(it))).collect();
    let summary = json!({
        "format_version": FORMAT_VERSION,
        "version": env!("CARGO_PKG_VERSION"),
        "analysis": "coloc",
        "sources": Vec::from_iter(sources.iter().zip(signals).map(|(name, signals)| json!({ "name": name, "signals": signals }))),
        "pairs": pairs.len(),
        "verdicts": verdicts,
        "warnings": warnings,
        "settings": priors,
    });
    tables::write_pairs(&pairs, &sources, folder)?;
    report::write_pairs(&pairs, &summary, folder)?;
    write_file(folder, SUMMARY, format!("{summary:#}\n").as_bytes())
}
