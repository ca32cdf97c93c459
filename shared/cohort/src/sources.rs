//! A request's files, read once for all its traits.

use std::sync::Arc;

use fineloci_stats::enrichment::Priors;
use fineloci_tables::{KinshipMatrix, Table, Weight};
use fineloci_tasks::{DataRoot, Progress};

use super::{
    Cohort, FileSet, InputError, Inputs, Phenotype, Watch, condition, genotypes, kinship,
    people::People,
    phenotype::TraitTables,
    sex::{self, SexCovariate, Stated},
    tested, weights,
};

pub struct Sources<'a> {
    inputs: &'a Inputs,
    root: &'a DataRoot,
    memory: u64,
    watch: Watch,
    fam: Table,
    genotypes: FileSet,
    wanted: Vec<bool>,
    priors: Arc<Priors>,
    weights: Arc<[Weight]>,
    kinship_genotypes: Option<(Table, FileSet)>,
    /// The rows of the variants to condition on.
    conditions: Vec<u32>,
    tables: Option<TraitTables<'a>>,
    /// If a sex chromosome enters the model.
    sex: Option<SexCovariate>,
    /// Those who are in every list and table, before any value is looked at.
    rows: Vec<u32>,
    dropped: Vec<(String, usize)>,
}

impl<'a> Sources<'a> {
    /// Finds all that is wrong whatever the trait. `memory` is in bytes.
    pub fn open(
        inputs: &'a Inputs,
        root: &'a DataRoot,
        memory: u64,
        progress: &dyn Progress,
    ) -> Result<Self, InputError> {
        let watch = Watch::new(inputs, root);
        watch.unless_changed(Self::read(inputs, root, memory, watch.clone(), progress))
    }

    fn read(
        inputs: &'a Inputs,
        root: &'a DataRoot,
        memory: u64,
        mut watch: Watch,
        progress: &dyn Progress,
    ) -> Result<Self, InputError> {
        let mut open = |paths, others: Option<&_>| {
            genotypes::open(paths, inputs.autosomes, others, root, progress)
                .inspect(|(_, files)| watch.add(files))
        };
        let mut kinship_genotypes =
            inputs.kinship_genotypes.as_ref().map(|it| open(it, None)).transpose()?;
        let (mut fam, mut genotypes) =
            open(&inputs.genotypes, kinship_genotypes.as_ref().map(|(_, it)| &*it.variants))?;
        progress.note(&format!(
            "{}: {} people, {} variants",
            genotypes.name.display(),
            fam.len(),
            genotypes.variants.len()
        ));
        tested::report(&genotypes.variants, inputs.autosomes, progress);
        let separate = kinship_genotypes.as_mut().map(|(_, files)| files);
        tested::exclude(
            inputs,
            &mut Vec::from_iter([&mut genotypes].into_iter().chain(separate)),
            progress,
        )?;
        let mut wanted = tested::wanted(inputs, &genotypes, progress)?;
        let conditions = condition::rows(inputs, &genotypes, progress)?;
        conditions.iter().for_each(|&row| wanted[row as usize] = false);
        let weights =
            inputs.weights.as_ref().map(|it| weights::load(it, &genotypes.variants, &mut wanted));
        let weights = weights.transpose()?.unwrap_or_default().into();
        inputs.genes.iter().try_for_each(|it| it.beside(&genotypes.variants).map(drop))?;

        let mut people = People::listed(&fam, inputs, progress)?;
        let tables =
            inputs.phenotype.as_ref().map(|it| TraitTables::join(it, &mut people)).transpose()?;
        let People { rows, dropped, .. } = people;
        let priors = Arc::new(inputs.priors.load(
            &genotypes.variants,
            &genotypes.excluded,
            memory,
            progress,
        )?);
        if let Some(tables) = &tables {
            tables.split_ids(&mut fam, &rows)?;
        }
        let kinship_fam = kinship_genotypes.as_ref().map(|(fam, _)| fam);
        let stated = Stated::new(&fam, &rows, kinship_fam, tables.as_ref());
        let has_effects = tables.is_some() || inputs.weights.is_some();
        let is_used = |row| has_effects && (wanted[row as usize] || conditions.contains(&row));
        let sex = sex::settle(&mut genotypes, stated, &is_used, progress)?;
        Ok(Self {
            inputs,
            root,
            memory,
            watch,
            fam,
            genotypes,
            wanted,
            priors,
            weights,
            kinship_genotypes,
            conditions,
            tables,
            sex,
            rows,
            dropped,
        })
    }

    /// The cohort of the trait at this place in the request, as yet without its kinship matrices.
    pub fn cohort(&self, index: usize, progress: &dyn Progress) -> Result<Cohort, InputError> {
        let mut people = People::of(&self.fam, self.rows.clone(), progress);
        people.dropped.clone_from(&self.dropped);
        let conditions = |rows: &[u32]| condition::columns(&self.conditions, &self.genotypes, rows);
        let load = |tables: &TraitTables| {
            let mut phenotype =
                tables.load(index, &mut people, &conditions, self.memory, progress)?;
            if let Some(sex) = &self.sex {
                sex.add_to(&mut phenotype, &people.rows, self.memory, progress)?;
            }
            Ok::<_, InputError>(phenotype)
        };
        let phenotype = self.watch.unless_changed(self.tables.as_ref().map(load).transpose())?;
        let cohort = Cohort { phenotype, ..self.without_trait(&people)? };

        let (rows, lines) = (cohort.samples.len(), cohort.lines());
        let count = if lines < rows {
            format!("{rows} rows of {lines} lines")
        } else {
            format!("{rows} people")
        };
        let outcome = cohort.phenotype.as_ref().map(Phenotype::describe).unwrap_or_default();
        progress.note(&format!("Analysing {count}{outcome}{}", people.describe_dropped()));
        Ok(cohort)
    }

    /// The people at these distinct rows of the genotypes, with their kinship matrices and no trait.
    pub fn everyone(&self, rows: Vec<u32>, progress: &dyn Progress) -> Result<Cohort, InputError> {
        let people = People::of(&self.fam, rows, progress);
        Ok(Cohort {
            kinship_matrices: self.watch.unless_changed(self.matrices(&people, progress))?,
            ..self.without_trait(&people)?
        })
    }

    fn matrices(
        &self,
        people: &People,
        progress: &dyn Progress,
    ) -> Result<Vec<(String, KinshipMatrix)>, InputError> {
        kinship::matrices(&self.inputs.kinship_matrices, people, self.root, self.memory, progress)
    }

    fn without_trait(&self, people: &People) -> Result<Cohort, InputError> {
        let among = |(fam, files): &(Table, FileSet)| {
            Ok::<_, InputError>(files.among(people.rows_in(fam)?))
        };
        Ok(Cohort {
            samples: people.ids(),
            genotypes: self.genotypes.among(people.rows.clone()),
            wanted: self.wanted.as_slice().into(),
            priors: self.priors.clone(),
            weights: self.weights.clone(),
            kinship_genotypes: self.kinship_genotypes.as_ref().map(among).transpose()?,
            kinship_matrices: Vec::new(),
            phenotype: None,
            dropped_samples: people.dropped.clone(),
            watch: self.watch.clone(),
        })
    }
}

impl FileSet {
    fn among(&self, sample_rows: Vec<u32>) -> Self {
        let mut files = self.clone();
        files.sample_rows = sample_rows;
        files
    }
}
