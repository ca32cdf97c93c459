//! The cohorts, made once and kept in a folder each.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
};

use clap::ValueEnum;

use crate::{Result, common::column, session::Session};

/// Holds the arguments that a folder was made with.
const STAMP: &str = "arguments.txt";
const LOCUS_VARIANTS: usize = 5_000;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Size {
    Small,
    Wide,
    Medium,
    Large,
}

pub struct Shape {
    pub name: &'static str,
    pub samples: usize,
    pub variants: usize,
    pub causal: usize,
    /// The most that `run` should take: CPU time in yardsticks, and megabytes beside the mapped file.
    pub yardsticks: f64,
    pub megabytes: f64,
}

impl Size {
    pub fn shape(self) -> Shape {
        let (name, samples, variants, causal, yardsticks, megabytes) = match self {
            Self::Small => ("small", 2_772, 100_000, 20, 0.5, 300.),
            Self::Wide => ("wide", 2_772, 800_000, 20, 1.5, 500.),
            Self::Medium => ("medium", 21_653, 410_854, 16, 16., 3_000.),
            Self::Large => ("large", 100_000, 500_000, 50, 92., 6_000.),
        };
        Shape { name, samples, variants, causal, yardsticks, megabytes }
    }
}

#[derive(Clone)]
pub struct Cohort {
    /// The prefix of the PLINK files.
    pub bfile: PathBuf,
    /// Holds `traits.tsv` and `truth.tsv`.
    pub folder: PathBuf,
}

impl Cohort {
    pub fn traits(&self) -> PathBuf {
        self.folder.join("traits.tsv")
    }

    pub fn causal_variants(&self) -> Result<Vec<String>> {
        column(&self.folder.join("truth.tsv"), "variant")
    }

    /// Reads the genotypes once, so that no program is timed on a cold disk.
    pub fn warm(&self) -> Result<()> {
        io::copy(&mut File::open(self.bfile.with_extension("bed"))?, &mut io::sink())?;
        Ok(())
    }
}

impl Session {
    pub fn shape(&self, size: Size) -> Shape {
        let (shape, shrink) = (size.shape(), self.options.shrink);
        Shape { samples: shape.samples / shrink, variants: shape.variants / shrink, ..shape }
    }

    pub fn cohort(&self, size: Size) -> Result<Cohort> {
        self.other_genotypes(size, "", "")
    }

    /// A cohort of this size, made with further arguments.
    pub fn other_genotypes(&self, size: Size, suffix: &str, arguments: &str) -> Result<Cohort> {
        let Shape { samples, variants, causal, .. } = self.shape(size);
        let arguments =
            format!("--samples {samples} --variants {variants} --causal {causal} {arguments}");
        self.simulated(size, suffix, arguments.trim_end(), None)
    }

    /// A cohort of none of the sizes.
    pub fn custom(&self, suffix: &str, arguments: &str) -> Result<Cohort> {
        self.simulated(Size::Small, &format!("-custom{suffix}"), arguments, None)
    }

    /// A trait on any genotypes.
    pub fn trait_on(&self, bfile: PathBuf, suffix: &str, arguments: &str) -> Result<Cohort> {
        self.simulated(Size::Small, &format!("-custom{suffix}"), arguments, Some(bfile))
    }

    /// Another trait on the same genotypes.
    pub fn other_trait(&self, size: Size, suffix: &str, arguments: &str) -> Result<Cohort> {
        self.simulated(size, suffix, arguments, Some(self.cohort(size)?.bfile))
    }

    /// The cohort, with one more causal variant amid thousands in tight LD at the end of its last chromosome.
    pub fn with_tight_locus(&self, size: Size) -> Result<Cohort> {
        let (genome, samples) = (self.cohort(size)?, self.shape(size).samples);
        // Its own seed keeps it out of LD with the start of the genome.
        let arguments = format!(
            "--samples {samples} --variants {LOCUS_VARIANTS} --chromosomes 1 --genome-mb 0.006 \
             --maf 0.3 --causal 1 --seed 2"
        );
        let locus = self.simulated(size, "-locus-alone", &arguments, None)?;
        let joined = self.scratch("joined");
        for ending in ["bed", "bim", "fam"] {
            fs::copy(genome.bfile.with_extension(ending), joined.with_extension(ending))?;
        }
        let append = |ending| File::options().append(true).open(joined.with_extension(ending));
        append("bed")?.write_all(&fs::read(locus.bfile.with_extension("bed"))?[3..])?;
        let mut bim = append("bim")?;
        for line in fs::read_to_string(locus.bfile.with_extension("bim"))?.lines() {
            let cells: Vec<_> = line.split('\t').collect();
            let position = 60_000_000 + cells[3].parse::<u32>()?;
            writeln!(bim, "22\ttight_{}\t0\t{position}\t{}\t{}", cells[1], cells[4], cells[5])?;
        }
        let (spread, tight) =
            (genome.causal_variants()?.join(","), locus.causal_variants()?.join(""));
        self.simulated(
            size,
            "-locus",
            &format!("--causal-variants {spread},tight_{tight}"),
            Some(joined),
        )
    }

    fn simulated(
        &self,
        size: Size,
        suffix: &str,
        arguments: &str,
        given: Option<PathBuf>,
    ) -> Result<Cohort> {
        let shrunk = if self.is_full_size() {
            String::new()
        } else {
            format!("-shrunk-{}", self.options.shrink)
        };
        let folder = self.options.cohorts.join(format!("{}{suffix}{shrunk}", size.shape().name));
        // Traits on given genotypes are quick, and are made anew in case those have changed.
        if given.is_some()
            || fs::read_to_string(folder.join(STAMP)).ok().as_deref() != Some(arguments)
        {
            if given.is_none() {
                println!("making {}", folder.display());
            }
            let mut command = self.fineloci(&format!("simulate --overwrite {arguments}"));
            if let Some(bfile) = &given {
                command.arg("--bfile").arg(bfile);
            }
            self.measure(command.arg("--out").arg(&folder))?;
            fs::write(folder.join(STAMP), arguments)?;
        }
        Ok(Cohort { bfile: given.unwrap_or_else(|| folder.join("cohort")), folder })
    }
}
