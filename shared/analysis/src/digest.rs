//! What a result was made from, as one checksum, so that a rerun can tell whether it still holds.
//!
//! It covers the settings, the bytes of the genotype, kinship, list, annotation and prior files, the genes, and
//! the people and columns that the trait's own model takes from the tables. So other traits' columns
//! may come, go and change. Every analysis reads all its genotypes anyway, and a checksum takes a
//! small share of that time. No part is kept alone, so a guess at a person's value cannot be checked
//! against it without all the other inputs, genotypes included.

use std::{fs::File, io, path::Path};

use fineloci_cohort::{Cohort, InputError, Sources};
use fineloci_tables::FileError;
use fineloci_tasks::{DataRoot, Silence};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Checksum, Context, Request, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(pub String);

impl Digest {
    /// What each trait's result would record, in the order of the request, or the one result's. A
    /// trait with a fault has none, and the analysis will say why.
    pub fn of_results(request: &Request, context: &Context) -> Result<Vec<Option<Self>>> {
        let sources = Sources::open(&request.inputs, context.root, context.memory, &Silence)?;
        let cohorts = (0..request.traits().len().max(1)).map(|it| sources.cohort(it, &Silence));
        let (mut digests, mut shared) = (Vec::new(), None);
        for cohort in cohorts.map(Result::ok) {
            if let (Some(cohort), None) = (&cohort, &shared) {
                shared = Some(Digester::new(request, cohort, context)?);
            }
            digests.push(shared.as_ref().zip(cohort).map(|(shared, cohort)| shared.of(&cohort)));
        }
        Ok(digests)
    }
}

/// The part of a digest that all of a request's traits share.
pub struct Digester(Checksum);

impl Digester {
    /// Reads every file of the request, whose genotypes are open in `cohort`.
    pub fn new(request: &Request, cohort: &Cohort, context: &Context) -> Result<Self> {
        context.progress.begin("taking the inputs' checksums", None);
        let mut settings = request.settings(None);
        if let Value::Object(inputs) = &mut settings["inputs"] {
            // The list of traits may grow.
            inputs.remove("pheno_name");
        }
        settings.sort_all_objects();
        let mut checksum =
            Checksum::default().and(&(request.analysis.name(), settings.to_string()));

        let mut mapped = Vec::new();
        for files in [&cohort.genotypes].into_iter().chain(&cohort.kinship_genotypes) {
            let genotypes = files.genotypes(&files.sample_rows)?;
            checksum = checksum.and(&genotypes.fingerprint());
            mapped.extend(genotypes.source().paths().map(Path::to_owned));
        }
        for path in request.inputs.paths_read().iter().filter(|path| !mapped.contains(path)) {
            checksum = checksum.and(&of_file(path, context.root)?);
        }
        checksum = request.inputs.genes.iter().fold(checksum, Checksum::and);
        checksum = request.inputs.molecular().into_iter().fold(checksum, Checksum::and);
        Ok(Self(request.inputs.lists_and_priors().fold(checksum, Checksum::and)))
    }

    pub fn of(&self, cohort: &Cohort) -> Digest {
        let model = (&cohort.genotypes.sample_rows, &cohort.phenotype);
        Digest(self.0.clone().and(&model).finish())
    }
}

fn of_file(path: &Path, root: &DataRoot) -> Result<Option<String>, InputError> {
    let Some(location) = root.resolve(path).ok().filter(|it| it.exists()) else { return Ok(None) };
    let checksum = match location.is_file() {
        true => File::open(location).and_then(|file| Checksum::default().and_all(file)),
        // A pipe cannot be read again, so what came through it counts as new each time.
        false => getrandom::u64().map(|it| Checksum::default().and(&it)).map_err(io::Error::other),
    };
    Ok(Some(checksum.map_err(|error| FileError::new(path.display(), error))?.finish()))
}
