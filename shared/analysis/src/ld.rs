//! The correlations of some variants' effect-allele counts, among the people analysed.

use fineloci_cohort::Cohort;
use fineloci_stats::Policy;
use fineloci_tasks::{Correlations, Phase};

use crate::{Genome, Refusal, Request, Result, genome::SHORT_LIST, work::Work};

pub struct LdMatrix {
    pub genome: Genome,
    /// For each run of variants, its r with itself and all later ones.
    strips: Vec<Vec<f32>>,
}

impl LdMatrix {
    pub fn new(work: &Work, request: &Request, cohort: &Cohort) -> Result<Self> {
        let mut files = cohort.genotypes.clone();
        files.excluded = cohort.wanted.iter().map(|is_wanted| !is_wanted).collect();
        let genome = Genome::read(work, &files, &request.filters, "genotypes")?;
        genome.check_filters(work)?;
        let variants = genome.rows.len();
        if variants > Policy::MAX_LD_VARIANTS {
            return Err(Refusal::TooMuchLd(variants).into());
        }
        work.make_room(variants)?;
        let tasks = (0..variants).step_by(SHORT_LIST).map(|first| Correlations {
            rows: genome.rows[first..].to_vec(),
            leading: SHORT_LIST.min(variants - first),
        });
        Ok(Self {
            strips: work.pass(Phase::Ld, "correlating the variants", &[&genome.source], tasks)?,
            genome,
        })
    }

    pub fn r(&self, a: usize, b: usize) -> f32 {
        let (column, row) = (a.min(b), a.max(b));
        let first = column - column % SHORT_LIST;
        let width = SHORT_LIST.min(self.genome.rows.len() - first);
        if a == b {
            1.0
        } else {
            self.strips[column / SHORT_LIST][(row - first) * width + column - first]
        }
    }
}
