//! Scans, fine-mapping, effect sizes and cross-validation: a [`Request`] in, an [`Outcome`] out.
//!
//! ```
//! use fineloci_analysis::{Analysis, Context, Request, analyse};
//! use fineloci_cohort::{Inputs, TraitInputs};
//! use fineloci_tables::TextFile;
//! use fineloci_tasks::{Silence, Threads};
//! # use fineloci_simulate::{CohortDesign, Subjects, TraitDesign, write_cohort, write_trait};
//! # let temporary = tempfile::tempdir()?;
//! # let (folder, design) = (temporary.path(), TraitDesign::new(fineloci_stats::Family::Binary, 1));
//! # let paths = fineloci_tables::PlinkPaths::new(&folder.join("cohort"));
//! # write_cohort(&CohortDesign::new(450, 1000), 1, &paths, &|| ())?;
//! # write_trait(&design, 1, &Subjects { paths, autosomes: None, populations: Vec::new() }, folder)?;
//!
//! // `folder` holds a simulated cohort with one causal variant.
//! let table = Some(TextFile::read(&folder.join("traits.tsv"))?);
//! let phenotype = Some(TraitInputs { table, names: vec!["trait".into()], ..Default::default() });
//! let inputs = Inputs { phenotype, ..Inputs::new(&folder.join("cohort")) };
//!
//! let threads = Threads::new(1 << 30);
//! let outcome = analyse(&Request::new(Analysis::Run, inputs), &Context::local(&threads, &Silence))?;
//!
//! let (genome, signals) = outcome.signals().unwrap();
//! let truth = std::fs::read_to_string(folder.join("truth.tsv"))?;
//! assert_eq!(signals.len(), 1);
//! assert!(signals[0].set.iter().any(|it| truth.contains(genome.variant(it.variant).id)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analyse;
mod batch;
mod checks;
mod checksum;
mod clock;
mod context;
mod covariates;
mod cv;
mod digest;
mod effects;
mod error;
mod estimation;
mod fine_map;
mod genome;
mod kinship;
mod ld;
mod molecular;
mod null_model;
mod outcome;
mod plan;
pub mod raster;
mod regression;
mod request;
mod scan;
mod score;
mod solver;
mod warnings;
mod work;

pub use fineloci_linalg::arithmetic;

pub use self::{
    analyse::analyse,
    batch::{Analyse, Panel, Planned, Prepared, Traits, Verdict, check, pool},
    checks::Checks,
    checksum::Checksum,
    clock::{Clock, Timings},
    context::{Checkpoints, Context},
    cv::{Fold, Validation},
    digest::Digest,
    effects::{CovariateFit, Details, EffectSizes, Effects, PathPoint, Support},
    error::{Error, Refusal, Result},
    estimation::{Estimation, Estimator},
    fine_map::{FineMap, Iteration, Locus, SignalDetail},
    genome::{Genome, VariantCounts},
    ld::LdMatrix,
    molecular::{Band, MappedTrait, MolecularMap},
    null_model::{FittedModel, Polygenic},
    outcome::{Findings, Outcome, People},
    plan::Plan,
    request::{Analysis, Filters, Method, Request, Selection, Trait},
    scan::{Association, ScanModel},
    score::{Matching, Scores},
    solver::Solver,
};
