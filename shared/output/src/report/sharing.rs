//! The rows of the pages on several traits: the traits, and the signals that they share.

use std::collections::{BTreeMap, BTreeSet};

use fineloci_coloc::{Pair, Verdict};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::Value;

use super::FILE;
use crate::{overview::Listed, stored::Record};

const LISTED: usize = 5000;

/// A trait's place, and its signal's number.
type Key = (usize, usize);

#[derive(Serialize)]
pub struct PairRow<'a> {
    sides: [(&'a str, usize, &'a str); 2],
    variants: usize,
    posterior: Option<[f64; 5]>,
    shared: Option<(&'a str, f64)>,
    verdict: Verdict,
}

#[derive(Serialize)]
pub struct TraitRow<'a> {
    link: String,
    summary: BTreeMap<&'static str, &'a Value>,
    shared: usize,
}

/// Signals that are joined by pairs that share a variant.
#[derive(Serialize)]
pub struct Group<'a> {
    /// The first signal's row in its table.
    lead: Option<&'a Record>,
    /// Each one's trait by its place, and its number.
    signals: Vec<Key>,
    least_h4: f64,
}

fn h4(pair: &Pair) -> f64 {
    pair.posterior.map_or(-1.0, |it| it[4])
}

/// By falling h4. Those that lie apart are left out.
pub fn likeliest(pairs: &[Pair]) -> Vec<PairRow<'_>> {
    let mut pairs: Vec<_> = pairs.iter().filter(|it| it.verdict != Verdict::Apart).collect();
    pairs.sort_by(|a, b| h4(b).total_cmp(&h4(a)));
    let rows = pairs.into_iter().take(LISTED).map(|pair| PairRow {
        sides: pair.sides.each_ref().map(|it| (&*it.origin.trait_name, it.signal, &*it.best.name)),
        variants: pair.variants,
        posterior: pair.posterior,
        shared: pair.shared.as_ref().map(|(site, probability)| (&*site.name, *probability)),
        verdict: pair.verdict,
    });
    rows.collect()
}

fn keys((places, pair): &([usize; 2], Pair)) -> [Key; 2] {
    [0, 1].map(|side| (places[side], pair.sides[side].signal))
}

pub fn traits<'a>(traits: &'a [Listed], shared: &[([usize; 2], Pair)]) -> Vec<TraitRow<'a>> {
    const SHOWN: [&str; 8] =
        ["trait", "analysis", "samples", "cases", "signals", "lambda", "one_region", "warnings"];
    let signals: BTreeSet<_> = shared.iter().flat_map(keys).collect();
    let row = |(place, Listed { result, .. }): (usize, &'a Listed)| {
        let folder = result.folder.file_name().unwrap_or_default().to_string_lossy();
        TraitRow {
            link: format!("{}/{FILE}", utf8_percent_encode(&folder, NON_ALPHANUMERIC)),
            summary: SHOWN.into_iter().map(|key| (key, &result.summary[key])).collect(),
            shared: signals.range((place, 0)..(place + 1, 0)).count(),
        }
    };
    traits.iter().enumerate().map(row).collect()
}

/// The largest first.
pub fn groups<'a>(traits: &'a [Listed], shared: &[([usize; 2], Pair)]) -> Vec<Group<'a>> {
    let mut links = BTreeMap::<Key, Vec<(Key, f64)>>::new();
    for link in shared {
        let [a, b] = keys(link);
        [(a, b), (b, a)]
            .into_iter()
            .for_each(|(from, to)| links.entry(from).or_default().push((to, h4(&link.1))));
    }
    let mut groups = Vec::new();
    while let Some((first, mut open)) = links.pop_first() {
        let (mut signals, mut least_h4) = (vec![first], 1.0);
        while let Some((signal, h4)) = open.pop() {
            least_h4 = h4.min(least_h4);
            if let Some(further) = links.remove(&signal) {
                signals.push(signal);
                open.extend(further);
            }
        }
        signals.sort_unstable();
        groups.push(Group {
            lead: traits[first.0].signals.get(first.1.wrapping_sub(1)),
            signals,
            least_h4,
        });
    }
    groups.sort_by_key(|it| std::cmp::Reverse(it.signals.len()));
    groups
}
