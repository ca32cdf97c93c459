//! What a method found for each gene, against the truth.

use std::{collections::HashMap, path::Path};

use serde::{Deserialize, Serialize};

use super::example::{Example, Gene};
use crate::{
    common::{Result, column, estimate::Estimate, numbers},
    lab::are_firm,
    score::Signal,
};

const FDR: f64 = 0.05;
pub const HEADINGS: &str = "Genes | With a set | Sets | True sets | Coverage | Set size | Called at 5% | Falsely | \
    Causal / expected, PIP > 0.1 | CPU seconds";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Found {
    /// Those that are as probable and as pure as SuSiE's.
    pub sets: Vec<Vec<String>>,
    pub is_called: Option<bool>,
    pub pips: Vec<(String, f64)>,
}

impl Found {
    pub fn add(&mut self, signal: Signal) {
        self.sets.push(signal.set.into_iter().map(|it| it.0).collect());
    }

    /// One for each gene, from a result folder.
    pub fn read(out: &Path, genes: &[Gene]) -> Result<Vec<Self>> {
        let mut found = HashMap::<String, Self>::new();
        let traits = out.join("traits.tsv");
        for (name, q) in column(&traits, "trait")?.into_iter().zip(column(&traits, "q_value")?) {
            found.entry(name).or_default().is_called =
                Some(q.parse().is_ok_and(|it: f64| it <= FDR));
        }
        let sets = out.join("credible_sets.tsv");
        let keys = column(&sets, "trait")?.into_iter().zip(column(&sets, "signal")?);
        let members = Vec::from_iter(keys.zip(column(&sets, "variant")?));
        for (set, is_firm) in members.chunk_by(|a, b| a.0 == b.0).zip(are_firm(out)?) {
            let variants = is_firm.then(|| set.iter().map(|it| it.1.clone()).collect());
            found.entry(set[0].0.0.clone()).or_default().sets.extend(variants);
        }
        let pips = out.join("pips.tsv.gz");
        let each = column(&pips, "variant")?.into_iter().zip(numbers(&pips, "pip")?);
        for (name, pip) in column(&pips, "trait")?.into_iter().zip(each).filter(|it| it.1.1 > 0.1) {
            found.entry(name).or_default().pips.push(pip);
        }
        Ok(genes.iter().map(|it| found.remove(&it.name).unwrap_or_default()).collect())
    }
}

/// The cells under [`HEADINGS`].
pub fn cells<'a>(
    example: &Example,
    genes: impl Iterator<Item = (&'a Gene, &'a Found)> + Clone,
    seconds: Option<f64>,
) -> String {
    let is_causal =
        |gene: &Gene, id: &str| gene.causal.iter().flatten().any(|&row| example.id(row) == id);
    let true_sets = |(gene, found): (&Gene, &Found)| {
        found.sets.iter().filter(|set| set.iter().any(|it| is_causal(gene, it))).count()
    };
    let count = |of: &dyn Fn((&Gene, &Found)) -> usize| genes.clone().map(of).sum::<usize>();
    let (sets, is_known) =
        (count(&|it| it.1.sets.len()), genes.clone().all(|it| it.0.causal.is_some()));
    let if_so = |is_so: bool, cell: String| if is_so { cell } else { "-".to_owned() };
    let is_called = |found: &Found| found.is_called == Some(true);
    let has_calls = genes.clone().all(|it| it.1.is_called.is_some());
    let of_pips = |(gene, found): (&Gene, &Found)| {
        (
            found.pips.iter().filter(|it| is_causal(gene, &it.0)).count() as f64,
            found.pips.iter().map(|it| it.1).sum(),
        )
    };
    [
        genes.clone().count().to_string(),
        count(&|it| usize::from(!it.1.sets.is_empty())).to_string(),
        sets.to_string(),
        if_so(is_known, count(&true_sets).to_string()),
        if_so(
            is_known,
            Estimate::ratio(genes.clone().map(|it| (true_sets(it) as f64, it.1.sets.len() as f64)))
                .to_string(),
        ),
        if_so(
            sets > 0,
            format!(
                "{:.1}",
                count(&|it| it.1.sets.iter().map(Vec::len).sum()) as f64 / sets as f64
            ),
        ),
        if_so(has_calls, count(&|it| usize::from(is_called(it.1))).to_string()),
        if_so(
            has_calls && genes.clone().any(|it| it.0.causal.is_some()),
            count(&|it| {
                usize::from(is_called(it.1) && it.0.causal.as_ref().is_some_and(Vec::is_empty))
            })
            .to_string(),
        ),
        if_so(is_known, format!("{:.2}", Estimate::ratio(genes.clone().map(of_pips)))),
        seconds.map_or("-".to_owned(), |it| format!("{it:.0}")),
    ]
    .join(" | ")
}
