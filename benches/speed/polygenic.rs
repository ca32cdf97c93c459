//! Traits with hundreds or thousands of causal variants, as biobanks have.

use crate::{
    Result,
    cases::Case,
    cohorts::Cohort,
    common::{IMPUTED_GENOME, IMPUTED_VARIANTS, SPARSE_KINSHIP},
    measure::Usage,
    session::Session,
};

pub const CASES: &[Case] = &[
    Case {
        name: "dense",
        about: "30,000 people x 40,000 variants, of which 1,000 are causal",
        run: dense,
    },
    Case { name: "dense-families", about: "binary and count traits like `dense`", run: families },
    Case {
        name: "biobank",
        about: "100,000 people x 440,000 variants, of which 4,233 are causal",
        run: biobank,
    },
    Case {
        name: "imputed",
        about: "8,000 people x 117,000 variants in 50 Mb, of which 200 are causal",
        run: imputed,
    },
];

const ARCHITECTURE: &str = "--random-causal --causal-maf 0.01 --heritability 0.5 --kappa 0";
const DENSE: Polygenic = Polygenic {
    name: "dense",
    samples: 30_000,
    variants: 40_000,
    causal: 1_000,
    genome: "--genome-mb 250 --chromosomes 5",
};
const BIOBANK: Polygenic =
    Polygenic { name: "biobank", samples: 100_000, variants: 440_000, causal: 4_233, genome: "" };
const IMPUTED: Polygenic = Polygenic {
    name: "imputed",
    samples: 8_000,
    variants: IMPUTED_VARIANTS,
    causal: 200,
    genome: IMPUTED_GENOME,
};

struct Polygenic {
    name: &'static str,
    samples: usize,
    variants: usize,
    causal: usize,
    /// For `simulate`.
    genome: &'static str,
}

impl Polygenic {
    /// For `simulate`. The causal variants shrink with the cohort.
    fn architecture(&self, session: &Session, family: &str) -> String {
        format!(
            "--family {family} --causal {} {ARCHITECTURE}",
            self.causal / session.options.shrink
        )
    }

    /// With a quantitative trait.
    fn cohort(&self, session: &Session) -> Result<Cohort> {
        let [samples, variants] =
            [self.samples, self.variants].map(|count| count / session.options.shrink);
        let architecture = self.architecture(session, "gaussian");
        let arguments =
            format!("--samples {samples} --variants {variants} {} {architecture}", self.genome);
        session.custom(&format!("-{}", self.name), &arguments)
    }

    /// `run` on that trait, with further arguments.
    fn time(&self, session: &Session, label: &str, arguments: &str) -> Result<Usage> {
        session.time_run(label, &format!("--family gaussian {arguments}"), &self.cohort(session)?)
    }
}

fn dense(session: &mut Session) -> Result<()> {
    session.judge_usage(DENSE.time(session, "dense", "")?, 3., None);
    Ok(())
}

fn families(session: &mut Session) -> Result<()> {
    let gaussian = DENSE.time(session, "gaussian", "")?;
    for family in ["binary", "count"] {
        let (bfile, architecture) =
            (DENSE.cohort(session)?.bfile, DENSE.architecture(session, family));
        let cohort = session.trait_on(bfile, &format!("-dense-{family}"), &architecture)?;
        let usage = session.time_run(family, &format!("--family {family}"), &cohort)?;
        session.judge(
            "CPU time / that of gaussian",
            usage.cpu_seconds / gaussian.cpu_seconds,
            Some(1.5),
        );
    }
    Ok(())
}

fn biobank(session: &mut Session) -> Result<()> {
    session.judge_usage(BIOBANK.time(session, "biobank", "")?, 40., Some(3_000.));
    Ok(())
}

fn imputed(session: &mut Session) -> Result<()> {
    let sparse = format!("--kinship-variants {SPARSE_KINSHIP}");
    for (label, arguments) in [("sparse kinship", &*sparse), ("default kinship", "")] {
        session.judge_usage(IMPUTED.time(session, label, arguments)?, 1.5, None);
    }
    Ok(())
}
