//! Studies of `run --pheno-bed`, on real genotypes.

mod example;
mod score;

use std::{
    fs,
    path::{Path, PathBuf},
};

use fineloci_stats::normal::scores;
use ndarray::Array1;
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_distr::{Distribution, Poisson};

use self::{
    example::{COVARIATES, Example, GENES, Gene},
    score::Found,
};
use crate::{
    Options,
    common::{Result, cache::cached},
    lab::Lab,
    sets::{
        regions::{VCF, example},
        traits::{Random, normal},
    },
    truth::dosages,
};

type Design = fn(&mut Study) -> Result<()>;

pub const DESIGNS: [(&str, Design); 5] = [
    ("qtl-real", real),
    ("qtl-simulated", simulated),
    ("qtl-permuted", |study| permuted(study, 1)),
    ("qtl-half-permuted", |study| permuted(study, 2)),
    ("qtl-counts", counts),
];
/// Genes that R is given at once.
const CHUNK: usize = 32;

pub struct Study<'a> {
    lab: &'a Lab,
    name: &'static str,
    example: Example,
    folder: PathBuf,
    random: Random,
    /// The genes that susieR gets.
    compared: usize,
    rows: String,
}

impl Study<'_> {
    fn add_row<'g>(
        &mut self,
        method: &str,
        genes: impl Iterator<Item = (&'g Gene, &'g Found)> + Clone,
        seconds: Option<f64>,
    ) {
        self.rows += &format!(
            "| {} | {method} | {} |\n",
            self.name,
            score::cells(&self.example, genes, seconds)
        );
    }

    /// `run` on the example's own VCF.
    fn fine_map(
        &mut self,
        method: &str,
        genes: &[Gene],
        arguments: &str,
        paths: &[(&str, &Path)],
    ) -> Result<Vec<Found>> {
        let (vcf, out) = (self.example.folder.join(VCF), self.folder.join(method));
        let paths = [&[("--vcf", &*vcf), ("--out", &out)], paths].concat();
        let seconds =
            self.lab.execute(&self.lab.binary, &format!("run --overwrite {arguments}"), &paths)?;
        let found = Found::read(&out, genes)?;
        self.add_row(method, genes.iter().zip(&found), Some(seconds));
        Ok(found)
    }

    /// With the example's covariates.
    fn fine_map_written(&mut self, genes: &[Gene]) -> Result<Vec<Found>> {
        let (bed, covariates) =
            (self.folder.join("traits.bed"), self.example.folder.join(COVARIATES));
        self.example.write(genes, &bed)?;
        self.fine_map("fineloci", genes, "", &[("--pheno-bed", &bed), ("--covar", &covariates)])
    }

    /// susieR on evenly spread genes: their normal scores and genotypes, both less the covariates' part.
    fn compare(&mut self, genes: &[Gene], ours: &[Found]) -> Result<()> {
        let count = self.compared.min(genes.len());
        let places = Vec::from_iter((0..count).map(|it| it * genes.len() / count));
        let (mut theirs, mut seconds) = (Vec::new(), 0.0);
        for (number, places) in places.chunks(CHUNK).enumerate() {
            let folder = self.folder.join(format!("susie-{count}-{number}"));
            let path = folder.join("sets.json");
            cached(&folder, "", || {
                Ok(fs::write(&path, serde_json::to_vec(&self.susie(genes, places)?)?)?)
            })?;
            let (found, taken): (Vec<Found>, f64) = serde_json::from_slice(&fs::read(path)?)?;
            theirs.extend(found);
            seconds += taken;
        }
        if (1..genes.len()).contains(&count) {
            self.add_row("fineloci", places.iter().map(|&it| (&genes[it], &ours[it])), None);
        }
        if count > 0 {
            self.add_row("susieR", places.iter().map(|&it| &genes[it]).zip(&theirs), Some(seconds));
        }
        Ok(())
    }

    fn susie(&self, genes: &[Gene], places: &[usize]) -> Result<(Vec<Found>, f64)> {
        let (example, windows) =
            (&self.example, Vec::from_iter(places.iter().map(|&it| genes[it].window.clone())));
        let (answer, regions) =
            self.lab.run_susie("genotypes", &example.files, &windows, |at, rows| {
                let values = scores(&genes[places[at]].values.to_vec());
                Ok((
                    example.residual(values.into()),
                    example.residuals(dosages(&example.files, rows)?),
                ))
            })?;
        let mut found = vec![Found::default(); places.len()];
        answer.signals.into_iter().zip(regions).for_each(|(signal, at)| found[at].add(signal));
        Ok((found, answer.cpu_seconds))
    }
}

/// The example's files as they are.
fn real(study: &mut Study) -> Result<()> {
    let [bed, covariates, vcf] = [GENES, COVARIATES, VCF].map(|it| study.example.folder.join(it));
    let genes = study.example.genes.clone();
    let ours = study.fine_map(
        "fineloci",
        &genes,
        "",
        &[("--pheno-bed", &bed), ("--covar", &covariates)],
    )?;
    study.compare(&genes, &ours)?;
    // Permutations take long, so they are timed only if susieR gets every gene.
    let passes = [("--nominal 0.01", 1), ("--permute 1000", genes.len())];
    for (pass, _) in passes.into_iter().filter(|it| study.compared >= it.1) {
        let paths = [
            ("--vcf", &*vcf),
            ("--bed", &bed),
            ("--cov", &covariates),
            ("--out", &study.folder.join("qtltools")),
        ];
        let seconds = study.lab.execute("QTLtools", &format!("cis --normal {pass}"), &paths)?;
        study.rows += &format!(
            "| {} | QTLtools cis {pass} | {} |{} {seconds:.0} |\n",
            study.name,
            genes.len(),
            " - |".repeat(8)
        );
    }
    Ok(())
}

fn simulated(study: &mut Study) -> Result<()> {
    let mut genes = study.example.genes.clone();
    for gene in &mut genes {
        let (mut drawn, variance) = study.example.genetic(gene, &mut study.random)?;
        drawn.add_noise(1. - variance, &mut study.random);
        (gene.values, gene.causal) = (drawn.values, Some(drawn.causal));
    }
    let ours = study.fine_map_written(&genes)?;
    study.compare(&genes, &ours)
}

/// One real gene in so many has its values dealt to the people anew, and so has no causal variant.
fn permuted(study: &mut Study, one_in: usize) -> Result<()> {
    let mut genes = study.example.genes.clone();
    for gene in genes.iter_mut().step_by(one_in) {
        let mut values = gene.values.to_vec();
        values.shuffle(&mut study.random);
        (gene.values, gene.causal) = (values.into(), Some(Vec::new()));
    }
    study.fine_map_written(&genes).map(drop)
}

/// Mean counts of 0.3 to 3, in libraries whose sizes differ by a factor of two each way.
fn counts(study: &mut Study) -> Result<()> {
    let (example, random) = (&study.example, &mut study.random);
    let libraries =
        Array1::from_shape_fn(example.files.people.len(), |_| (0.7 * normal(random)).exp());
    let mut genes = example.genes.clone();
    for gene in &mut genes {
        let (mut drawn, _) = example.genetic(gene, random)?;
        drawn.add_noise(0.1, random);
        let means = drawn.values.exp() * &libraries * (0.3 * 10f64.powf(random.random()));
        gene.values = means
            .iter()
            .map(|&mean| Ok(Poisson::new(mean)?.sample(random)))
            .collect::<Result<_>>()?;
        gene.causal = Some(drawn.causal);
    }
    let [raw, scaled, sizes] =
        ["counts.bed", "scaled.bed", "libraries.tsv"].map(|it| study.folder.join(it));
    example.write(&genes, &raw)?;
    let per_library = Vec::from_iter(
        genes.iter().map(|it| Gene { values: &it.values / &libraries, ..it.clone() }),
    );
    example.write(&per_library, &scaled)?;
    let line = |(person, size): (usize, &f64)| {
        format!("{}\t{size}\t{}\n", example.files.people.id(person).iid, size.ln())
    };
    fs::write(
        &sizes,
        format!(
            "IID\tsize\tlog_size\n{}",
            String::from_iter(libraries.iter().enumerate().map(line))
        ),
    )?;
    let shared = "--covar-name log_size";
    study.fine_map(
        "counts",
        &genes,
        &format!("--family count --exposure-name size {shared}"),
        &[("--pheno-bed", &raw), ("--covar", &sizes)],
    )?;
    study
        .fine_map(
            "normalised",
            &genes,
            &format!("--inverse-normal {shared}"),
            &[("--pheno-bed", &scaled), ("--covar", &sizes)],
        )
        .map(drop)
}

/// A design's rows of the table.
pub fn run(lab: &Lab, options: &Options, name: &'static str, design: Design) -> Result<String> {
    let ((folder, seed), example) =
        (lab.place(name, 1), Example::open(example(lab, &options.qtltools)?)?);
    fs::create_dir_all(&folder)?;
    let (random, compared) = (Random::seed_from_u64(seed), options.compared.unwrap_or(usize::MAX));
    let mut study = Study { lab, name, example, folder, random, compared, rows: String::new() };
    design(&mut study)?;
    Ok(study.rows)
}

pub fn print(rows: &[String]) {
    if !rows.is_empty() {
        let rule = "|---".repeat(2 + score::HEADINGS.split('|').count());
        print!("\n| Design | Method | {} |\n{rule}|\n{}", score::HEADINGS, rows.concat());
    }
}
