//! Where an analysis's results go: one folder, or one inside it for each of several traits.

use std::path::{Path, PathBuf};

use clap::Args;
use fineloci_analysis::{Digest, Request};
use fineloci_output::folder::{FolderError, OutputFolder};
use fineloci_proto::v1::TraitOutcome;
use fineloci_tasks::Progress;

use crate::{
    closing,
    failure::Failure,
    output::{self, OutputArgs},
    progress::ProgressDisplay,
};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct RerunArgs {
    /// Skip each trait whose folder holds a result of these settings and these files' contents
    #[arg(long)]
    pub skip_done: bool,
    /// Check the inputs, print what matched and the memory needed, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl RerunArgs {
    pub fn check(&self, request: &Request) -> Result<(), Failure> {
        if self.skip_done && request.analysis.reads_in_part() {
            return Err(Failure::bad_input(format!(
                "`{}` takes no --skip-done, since comparing the genotypes would take longer than it does; give --overwrite",
                request.analysis.name()
            )));
        }
        Ok(())
    }

    /// When every result is there already, an earlier command may still have stopped before it listed them.
    pub fn finish_skipped(
        &self,
        request: &Request,
        out: &Path,
        memory: u64,
    ) -> Result<(), Failure> {
        if request.has_several_traits() && !self.dry_run {
            list_traits(out, memory, false)
        } else {
            Ok(())
        }
    }
}

impl OutputArgs {
    /// Where one of several traits goes.
    pub fn inside(&self, folder: &str) -> Self {
        Self { out: self.out.join(folder), overwrite: self.overwrite }
    }

    /// Whether any of the request's results is here, whatever it was made from.
    pub fn holds_any(&self, request: &Request) -> bool {
        self.places(request).iter().any(|place| OutputFolder::is_finished(&place.out))
    }

    /// Where each of the request's results goes.
    fn places(&self, request: &Request) -> Vec<Self> {
        match request.has_several_traits() {
            true => request.traits().iter().map(|of| self.inside(&of.folder)).collect(),
            false => vec![Self { out: self.out.clone(), overwrite: self.overwrite }],
        }
    }

    /// Checks that each result can be written, and marks in the request those to skip. False if there
    /// is nothing left to do. `digests` has one for each result, or is empty if none may be skipped.
    pub fn prepare(
        &self,
        request: &mut Request,
        digests: &[Option<Digest>],
    ) -> Result<bool, Failure> {
        let (display, mut are_done) = (ProgressDisplay::new(), Vec::new());
        for (index, place) in self.places(request).iter().enumerate() {
            let is_done = digests.get(index).map(|it| place.is_done(it.as_ref(), &display));
            if !*are_done.push_mut(is_done.transpose()?.unwrap_or(false)) {
                OutputFolder::check(&place.out, self.overwrite, &fineloci_output::files(request))
                    .map_err(advise_skipping(request.has_several_traits()))?;
                OutputFolder::spare_in(&place.out, &request.inputs.files())?;
            }
        }
        if let Some(phenotype) = &mut request.inputs.phenotype {
            let done = phenotype.names.iter().zip(&are_done).filter(|(_, is_done)| **is_done);
            phenotype.done = done.map(|(name, _)| name.clone()).collect();
        }
        Ok(are_done.contains(&false))
    }

    /// Whether the folder holds the result that has this digest. Any other may only be overwritten.
    pub fn is_done(
        &self,
        digest: Option<&Digest>,
        progress: &dyn Progress,
    ) -> Result<bool, Failure> {
        if !OutputFolder::is_finished(&self.out) {
            return Ok(false);
        }
        let folder = self.out.display();
        let difference = match fineloci_output::folder::recorded_digest(&self.out) {
            Some(recorded) if Some(&recorded) == digest => {
                progress.note(&format!("{folder} is done already"));
                return Ok(true);
            }
            Some(_) => "made with other settings, or from files whose contents have changed since",
            None => "that does not record what it was made from, as those of fineloci 0.1.0 do not",
        };
        if self.overwrite {
            return Ok(false);
        }
        Err(Failure::bad_input(format!(
            "{folder} holds a result {difference}; add --overwrite to replace such results and keep the others, or give another --out"
        )))
    }
}

/// Adds to the refusal of an earlier result, where that is one of several traits'.
pub fn advise_skipping(is_one_of_several: bool) -> impl Fn(FolderError) -> Failure {
    move |error| match error {
        FolderError::EarlierResult(_) if is_one_of_several => {
            Failure::bad_input(format!("{error}; --skip-done keeps it and does the other traits"))
        }
        other => other.into(),
    }
}

/// The closing printout of one of several traits.
pub fn print_trait(name: &str, folder: &Path) -> Result<(), Failure> {
    output::announce(&format!("== {name}\n"))?;
    closing::print(folder)
}

/// Writes the table and the page that list the traits in `out`. Their own results are whole without these.
pub fn list_traits(out: &Path, memory: u64, is_announced: bool) -> Result<(), Failure> {
    let progress = ProgressDisplay::new();
    let written = out.is_dir().then(|| fineloci_output::write_overview(out, memory, &progress));
    progress.end();
    match written {
        Some(Ok(true)) if is_announced => {
            output::announce(&format!("All traits are in {}\n", out.join("index.html").display()))?
        }
        Some(Err(error)) => progress
            .warn(&format!("the traits' combined table and index were not written: {error}")),
        _ => (),
    }
    Ok(())
}

/// Said as it happens, since the other traits may take hours.
pub fn warn_of_failure(outcome: &TraitOutcome, progress: &dyn Progress) {
    progress.warn(&format!("trait {} failed: {}", outcome.name, outcome.error));
}

/// A failure if any trait had one.
pub fn conclude(traits: &[TraitOutcome]) -> Result<(), Failure> {
    fineloci_coordinator::Failure::of_traits(traits)
        .map_or(Ok(()), |it| Err(Failure::new(it.bad_input, it.error)))
}

/// Prints what a dry run found.
pub fn print_plans(traits: &[TraitOutcome], out: Option<&PathBuf>) -> Result<(), Failure> {
    for TraitOutcome { name, folder, plan, .. } in traits.iter().filter(|it| it.error.is_empty()) {
        let subject = if name.is_empty() {
            "Would analyse".to_owned()
        } else {
            format!("Would analyse {name} in")
        };
        let place = |out: &PathBuf| if folder.is_empty() { out.clone() } else { out.join(folder) };
        let place =
            out.map(|out| format!(", and write {}", place(out).display())).unwrap_or_default();
        output::print(&format!("{subject} {plan}{place}\n"))?;
    }
    conclude(traits)
}
