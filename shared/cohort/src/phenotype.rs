//! The trait, offset, covariates and groups of the people who have them all.

use fineloci_stats::{Family, normal};
use fineloci_tables::{Column, Fault, Levels, MissingCodes, MolecularTable, Role, Table, TextFile};
use fineloci_tasks::Progress;

use super::{
    InputError, Phenotype, TraitInputs,
    columns::{Columns, Place},
    design::Design,
    people::People,
};

/// Beyond one for each covariate: one for the intercept, one for a variant and one for the residual.
const SPARE_PEOPLE: usize = 3;

/// Further covariates, for the people at these rows of the genotypes.
type Conditions<'a> = dyn Fn(&[u32]) -> Result<Vec<(String, Vec<f64>)>, InputError> + 'a;

/// The tables of a request, matched to its people.
pub(super) struct TraitTables<'a> {
    inputs: &'a TraitInputs,
    /// Without it, the traits are in the `.fam`.
    traits: Option<Table>,
    covariates: Option<Table>,
    columns: Columns,
    /// For each table, every person's row.
    rows: Vec<Vec<u32>>,
    codes: MissingCodes,
}

impl<'a> TraitTables<'a> {
    /// Drops the people who are not in the tables. With `--repeated`, the rest then stand once for each of their rows.
    pub fn join(inputs: &'a TraitInputs, people: &mut People) -> Result<Self, InputError> {
        // Replicates need IDs.
        let (id_column, fam) =
            (inputs.id_column.as_deref(), (!inputs.repeated).then_some(people.fam));
        let parse = |file: &Option<TextFile>, stem| {
            file.as_ref().map(|file| Table::parse_for(file, id_column, stem, fam)).transpose()
        };
        let (traits, covariates) = match &inputs.molecular {
            None => (parse(&inputs.table, "PHENO")?, parse(&inputs.covariate_table, "COVAR")?),
            Some(molecular) => {
                let listed = MolecularTable::open(&molecular.file)?.people()?;
                let file = inputs.covariate_table.as_ref();
                let covariates =
                    match file.map(|it| Table::parse_transposed(it, &listed)).transpose()? {
                        Some(None) => parse(&inputs.covariate_table, "COVAR")?,
                        transposed => transposed.flatten(),
                    };
                (Some(listed), covariates)
            }
        };
        let tables: Vec<_> =
            [traits.as_ref().unwrap_or(people.fam)].into_iter().chain(&covariates).collect();
        let columns = Columns::find(inputs, &tables)?;

        let mut by_person = vec![people.join(tables[0], inputs.repeated).map_err(advise_repeated)?];
        let [first, second] =
            [&inputs.table, &inputs.covariate_table].map(|it| it.as_ref().map(|file| &file.bytes));
        if let Some(table) = &covariates {
            by_person.push(people.join(table, inputs.repeated && first == second)?);
        }
        let replicates =
            |&person: &u32| (0..by_person[0][person as usize].len()).map(move |it| (person, it));
        let observed: Vec<_> = people.rows.iter().flat_map(replicates).collect();
        let rows_in = |rows: &Vec<Vec<u32>>| {
            // A table of its own has one row for all of a line's replicates.
            let row = |own: &[u32], replicate: usize| own[replicate.min(own.len() - 1)];
            observed
                .iter()
                .map(|&(person, replicate)| row(&rows[person as usize], replicate))
                .collect()
        };
        let rows = by_person.iter().map(rows_in).collect();
        people.rows = observed.into_iter().map(|(person, _)| person).collect();
        let codes = MissingCodes::new(&inputs.missing_codes);
        let mut joined = Joined { tables, rows, codes: &codes };
        for &place in columns.outcomes.iter().filter(|_| inputs.strict) {
            joined.drop_missing(place, role(inputs.family), people);
        }
        let rows = joined.rows;
        Ok(Self { inputs, traits, covariates, columns, rows, codes })
    }

    /// Where the IDs of these `people` are `FID_IID`, takes them apart as the traits' table has them.
    pub fn split_ids(&self, fam: &mut Table, people: &[u32]) -> Result<(), InputError> {
        let table = self.traits.as_ref().filter(|table| !table.is_in_genotype_order());
        Ok(table.map_or(Ok(()), |table| fam.split_ids(table, people))?)
    }

    /// The sex that the tables give each of the people who were joined, in their order.
    pub fn sexes(&self) -> Vec<Option<u8>> {
        let mut sexes = vec![None; self.rows[0].len()];
        for (table, rows) in [&self.traits, &self.covariates].into_iter().zip(&self.rows) {
            let Some(own) = table.as_ref().map(Table::sexes) else { continue };
            sexes.iter_mut().zip(rows).for_each(|(sex, &row)| *sex = sex.or(own[row as usize]));
        }
        sexes
    }

    /// Reads the trait at this place in the request, and drops the people who lack any part of its model.
    pub fn load(
        &self,
        index: usize,
        people: &mut People,
        conditions: &Conditions,
        memory: u64,
        progress: &dyn Progress,
    ) -> Result<Phenotype, InputError> {
        let Self { inputs, columns, .. } = self;
        let tables = [self.traits.as_ref().unwrap_or(people.fam)]
            .into_iter()
            .chain(&self.covariates)
            .collect();
        let mut joined = Joined { tables, rows: self.rows.clone(), codes: &self.codes };
        let roles = self.drop_incomplete(index, &mut joined, people)?;

        let outcome = columns.outcomes.get(index).map(|&place| joined.column(place));
        let name = outcome.as_ref().map_or(joined.tables[0].name(), Column::name).to_owned();
        let (family, values) = self.values(outcome.as_ref(), people.rows.len())?;
        let offset = joined.offset(columns, family)?;
        let mut design = Design::new(&values, family, memory);
        for (&(place, stated), role) in columns.covariates.iter().zip(roles) {
            let (column, table) = (joined.column(place), joined.tables[place.table].name());
            match role {
                Role::Categorical if stated => {
                    design.add_levels(table, column.name(), column.levels()?)?
                }
                Role::Categorical => {
                    design.add_levels(table, column.name(), column.implied_levels()?)?
                }
                _ => design.add_numbers(column.name(), column.covariate()?)?,
            }
        }
        for (name, dosages) in conditions(&people.rows)? {
            design.add_numbers(&name, dosages)?;
        }
        let mut groups = Vec::new();
        if inputs.repeated {
            groups.extend(design.group("line", lines(&people.rows)));
        }
        for column in columns.groups.iter().map(|&place| joined.column(place)) {
            groups.extend(design.group(column.name(), column.levels()?));
        }
        let (covariates, dropped_covariates) = design.finish(progress);
        people.need(covariates.len() + SPARE_PEOPLE)?;
        let molecular = Vec::new();
        let mut phenotype = Phenotype {
            name,
            family,
            values,
            offset,
            covariates,
            groups,
            dropped_covariates,
            molecular,
        };
        if let Some(molecular) = &inputs.molecular {
            molecular.add_to(&mut phenotype, inputs, &joined.rows[0], progress)?;
        }
        Ok(phenotype)
    }

    /// Returns what each covariate is read as.
    fn drop_incomplete(
        &self,
        index: usize,
        joined: &mut Joined,
        people: &mut People,
    ) -> Result<Vec<Role>, InputError> {
        let Self { inputs, columns, .. } = self;
        if let Some(&place) = columns.outcomes.get(index) {
            joined.drop_missing(place, role(inputs.family), people);
        }
        if people.rows.is_empty() && self.traits.is_none() {
            return Err(InputError::NoTrait(people.fam.name().to_owned()));
        }
        let role = |&(place, stated): &(Place, bool)| {
            if stated || joined.column(place).is_text() {
                Role::Categorical
            } else {
                Role::Continuous
            }
        };
        let roles: Vec<_> = columns.covariates.iter().map(role).collect();
        let offsets =
            columns.offset.iter().chain(&columns.exposure).map(|&place| (place, Role::Continuous));
        let groups = columns.groups.iter().map(|&place| (place, Role::Categorical));
        for (place, role) in
            columns.covariates.iter().map(|it| it.0).zip(roles.clone()).chain(offsets).chain(groups)
        {
            joined.drop_missing(place, role, people);
        }
        people.need(SPARE_PEOPLE)?;
        Ok(roles)
    }

    /// Molecular traits have no column.
    fn values(
        &self,
        outcome: Option<&Column>,
        people: usize,
    ) -> Result<(Family, Vec<f64>), InputError> {
        let Some(outcome) = outcome else {
            return match self.inputs.family.unwrap_or(Family::Gaussian) {
                Family::Count if self.inputs.inverse_normal => Err(InputError::InverseNormal),
                family => Ok((family, vec![0.0; people])),
            };
        };
        Ok(match (self.inputs.family, self.inputs.inverse_normal) {
            (Some(Family::Gaussian), true) => {
                (Family::Gaussian, normal::scores(&outcome.measurements()?))
            }
            (Some(Family::Gaussian), false) => (Family::Gaussian, outcome.measurements()?),
            (_, true) => return Err(InputError::InverseNormal),
            (Some(Family::Count), _) => (Family::Count, outcome.counts()?),
            (Some(Family::Binary), _) => (Family::Binary, outcome.cases()?),
            (None, _) => (Family::Binary, outcome.presumed_cases()?),
        })
    }
}

/// What a trait's column is read as.
fn role(family: Option<Family>) -> Role {
    match family {
        Some(Family::Gaussian) => Role::Measurement,
        Some(Family::Count) => Role::Count,
        Some(Family::Binary) | None => Role::Binary,
    }
}

/// A second row in the table of traits may be meant.
fn advise_repeated(mut error: InputError) -> InputError {
    if let InputError::File(file) = &mut error
        && let Fault::RepeatedPerson { id, first_line } = &*file.fault
    {
        *file.fault = Fault::Replicate { id: id.clone(), first_line: *first_line };
    }
    error
}

/// A level for each run of equal rows.
fn lines(rows: &[u32]) -> Levels<'static> {
    let runs = (0..).zip(rows.chunk_by(|a, b| a == b));
    let codes: Vec<u32> =
        runs.flat_map(|(code, run)| std::iter::repeat_n(code, run.len())).collect();
    Levels { names: vec![""; codes.last().map_or(0, |&last| last as usize + 1)], codes }
}

/// The tables, with the row in each of every person who is left.
struct Joined<'a> {
    tables: Vec<&'a Table>,
    rows: Vec<Vec<u32>>,
    codes: &'a MissingCodes,
}

impl Joined<'_> {
    fn column(&self, place: Place) -> Column<'_> {
        Column::new(self.tables[place.table], place.column, &self.rows[place.table], self.codes)
    }

    fn drop_missing(&mut self, place: Place, role: Role, people: &mut People) {
        let column = self.column(place);
        let missing = column.missing(role);
        let mut is_missing = missing.iter();
        people.drop_where(&format!("no value for {}", column.name()), |_| {
            is_missing.next() == Some(&true)
        });
        for rows in &mut self.rows {
            let mut is_missing = missing.iter();
            rows.retain(|_| is_missing.next() == Some(&false));
        }
    }

    fn offset(&self, columns: &Columns, family: Family) -> Result<Vec<f64>, InputError> {
        let mut offset = match columns.offset {
            Some(place) if family == Family::Gaussian => self.column(place).quantities()?,
            Some(place) => self.column(place).offset()?,
            None => vec![0.0; self.rows[0].len()],
        };
        if let Some(place) = columns.exposure {
            if family != Family::Count {
                return Err(InputError::ExposureWithoutCounts);
            }
            for (offset, exposure) in offset.iter_mut().zip(self.column(place).exposure()?) {
                *offset += libm::log(exposure);
            }
        }
        Ok(offset)
    }
}
