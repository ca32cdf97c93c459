//! Pairs of traits that share some causal variants, and whether `coloc` finds which.

use std::{collections::HashMap, fs, num::NonZero, path::Path};

use fineloci_simulate::Fileset;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};

use super::{
    imputed, regions,
    traits::{Random, Trait, common_rows, open},
};
use crate::{
    Options,
    common::{Result, column, estimate::Estimate, numbers},
    lab::Lab,
    truth::correlations,
};

pub struct Design {
    pub name: &'static str,
    pairs: usize,
    is_region: bool,
    /// The fewest and the most causal variants of a trait, and the same of the variance that each explains.
    causal: [usize; 2],
    variance: [f64; 2],
}

pub const DESIGNS: [Design; 2] = [
    Design {
        name: "coloc-regions",
        pairs: 400,
        is_region: true,
        causal: [1, 3],
        variance: [0.05, 0.2],
    },
    Design {
        name: "coloc-biobank",
        pairs: 4,
        is_region: false,
        causal: [80, 80],
        variance: [0.002, 0.01],
    },
];
const TRAITS: [&str; 2] = ["a", "b"];
/// A neighbour is within so many common variants.
const NEIGHBOURS: usize = 200;
const MIN_PRECISION: f64 = 0.9;

/// A pair of signals in `coloc.tsv`.
struct Judged {
    /// Whether the causal variant that each lead is closest to in LD is the same.
    is_shared: bool,
    is_called: bool,
    /// Whether either's locus has another signal.
    is_crowded: bool,
}

impl Design {
    /// Each causal variant of the second trait is the first's, a neighbour of it, or any other, equally often.
    fn draw(&self, files: &Fileset, random: &mut Random) -> Result<[Trait; 2]> {
        let (common, count) =
            (common_rows(files)?, random.random_range(self.causal[0]..=self.causal[1]));
        let first: Vec<_> = common.sample(random, count).copied().collect();
        let partner = |&row: &u32| {
            let at = common.partition_point(|&it| it < row);
            let near = &common[at.saturating_sub(NEIGHBOURS)..common.len().min(at + NEIGHBOURS)];
            let among = [&common[at..=at], near, &common][random.random_range(0..3)];
            among.choose(random).copied().unwrap_or(row)
        };
        let second = first.iter().map(partner).collect();
        let mut with_noise = |causal: Vec<u32>| {
            let variances = Vec::from_iter(
                (0..count).map(|_| random.random_range(self.variance[0]..self.variance[1])),
            );
            let effects = Vec::from_iter(
                variances.iter().map(|it| if random.random() { it.sqrt() } else { -it.sqrt() }),
            );
            let mut drawn = Trait::of_variants(files, causal, &effects)?;
            drawn.add_noise(1. - variances.iter().sum::<f64>(), random);
            Result::Ok(drawn)
        };
        Ok([with_noise(first)?, with_noise(second)?])
    }

    fn judge(&self, lab: &Lab, options: &Options, number: usize) -> Result<Vec<Judged>> {
        let bfile = match self.is_region {
            true => regions::region(lab, &options.qtltools, number)?,
            false => imputed::cohort(lab, false)?,
        };
        let ((folder, seed), files) = (lab.place(self.name, number), open(&bfile)?);
        let drawn = self.draw(&files, &mut Random::seed_from_u64(seed))?;
        let line = |it| {
            format!(
                "{}\t{:.6}\t{:.6}\n",
                files.people.id(it).iid,
                drawn[0].values[it],
                drawn[1].values[it]
            )
        };
        let [table, both, pairs] = ["traits.tsv", "both", "coloc"].map(|it| folder.join(it));
        fs::create_dir_all(&folder)?;
        fs::write(
            &table,
            format!("IID\ta\tb\n{}", String::from_iter((0..files.people.len()).map(line))),
        )?;
        let paths = [("--bfile", &*bfile), ("--pheno", &table), ("--out", &both)];
        lab.execute(&lab.binary, "run --qt --all-pheno --overwrite", &paths)?;
        lab.execute(&lab.binary, "coloc --overwrite", &[("", &both), ("--out", &pairs)])?;

        let [a, b] =
            [0, 1].map(|side| causes(&files, &both.join(TRAITS[side]), &drawn[side].causal));
        let (a, b, pairs) = (a?, b?, pairs.join("coloc.tsv"));
        let numbered = numbers(&pairs, "signal_a")?.into_iter().zip(numbers(&pairs, "signal_b")?);
        let judged = numbered.zip(column(&pairs, "verdict")?).map(|((first, second), verdict)| {
            let (a, b) = (a[first as usize - 1], b[second as usize - 1]);
            Judged { is_shared: a.0 == b.0, is_called: verdict == "shared", is_crowded: a.1 || b.1 }
        });
        Ok(judged.collect())
    }

    /// Its rows of the table.
    pub fn study(&self, lab: &Lab, options: &Options) -> Result<String> {
        let pairs = options.replicates.map_or(self.pairs, NonZero::get);
        let all = (1..=pairs).map(|it| self.judge(lab, options, it)).collect::<Result<Vec<_>>>()?;
        let row = |(loci, needs_crowding): (&str, bool)| {
            let counts = |part: fn(&Judged) -> bool| {
                all.iter().map(move |own| {
                    let among =
                        || own.iter().filter(|it| part(it) && (it.is_crowded || !needs_crowding));
                    (
                        among().filter(|it| it.is_shared && it.is_called).count() as f64,
                        among().count() as f64,
                    )
                })
            };
            let (called, shared) = (counts(|it| it.is_called), counts(|it| it.is_shared));
            let count: f64 = called.clone().map(|it| it.1).sum();
            let (precision, recall) = (Estimate::ratio(called), Estimate::ratio(shared));
            let bound = if precision.value >= MIN_PRECISION { "met" } else { "MISSED" };
            format!(
                "| {} | {loci} | {pairs} | {count} | {precision} | {recall} | {bound} |\n",
                self.name
            )
        };
        Ok([("All", false), ("With several signals", true)].map(row).concat())
    }
}

/// For each signal: the causal variant that its lead is closest to in LD, and whether its locus has another signal.
fn causes(files: &Fileset, result: &Path, causal: &[u32]) -> Result<Vec<(u32, bool)>> {
    let rows: HashMap<_, _> =
        (0..files.variants.len()).map(|it| (files.variants.get(it).id, it as u32)).collect();
    let table = result.join("signals.tsv");
    let loci = column(&table, "locus")?;
    let cause = |(lead, locus): (String, &String)| {
        let r = correlations(files, causal, &[rows[&*lead]])?;
        let closest = r.iter().zip(causal).max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
        Ok((
            *closest.ok_or("no variant is causal")?.1,
            loci.iter().filter(|&it| it == locus).count() > 1,
        ))
    };
    column(&table, "variant")?.into_iter().zip(&loci).map(cause).collect()
}

pub fn print(rows: &[String]) {
    if !rows.is_empty() {
        println!(
            "\n| Design | Loci | Pairs of traits | Pairs with h4 > 0.8 | Truly shared | Shared ones called | Bound of {MIN_PRECISION} |"
        );
        print!("|---|---|---|---|---|---|---|\n{}", rows.concat());
    }
}
