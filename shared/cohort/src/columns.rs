//! Finds the columns that a request names.

use std::collections::{HashMap, HashSet};

use fineloci_tables::{Column, Fault, FileError, MissingCodes, Table, TextFile};

use super::{InputError, TraitInputs};

/// A column of the traits' table (0) or the covariates' (1).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub table: usize,
    pub column: usize,
}

/// What each column is used for. No column has two uses.
pub(super) struct Columns {
    /// One for each trait of the request.
    pub outcomes: Vec<Place>,
    pub offset: Option<Place>,
    pub exposure: Option<Place>,
    pub groups: Vec<Place>,
    /// Each with whether the user, or its file, calls it categorical.
    pub covariates: Vec<(Place, bool)>,
}

impl Columns {
    /// `tables` holds the traits' table, then the covariates' if there is one.
    pub fn find(inputs: &TraitInputs, tables: &[&Table]) -> Result<Self, InputError> {
        let mut finder = Finder { tables, uses: HashMap::new() };
        let last = tables.len() - 1;
        let mut outcomes =
            inputs.names.iter().map(|name| finder.outcome(name)).collect::<Result<Vec<_>, _>>()?;
        let mut single = |name: &Option<String>, purpose| {
            let claim = |name| finder.place(name, 0).and_then(|place| finder.claim(place, purpose));
            name.as_deref().map(claim).transpose()
        };
        let offset = single(&inputs.offset, "the offset")?;
        let exposure = single(&inputs.exposure, "the exposure")?;
        let groups = finder.claim_all(&inputs.groups, last, "a group")?;
        let mut covariates = finder.claim_all(&inputs.covariates, last, COVARIATE)?;
        let categorical = finder.claim_all(&inputs.categorical, last, COVARIATE)?;
        if outcomes.is_empty() && inputs.molecular.is_none() {
            outcomes.push(finder.only_outcome(inputs.table.is_none())?);
        }

        if inputs.covariate_table.is_some() && inputs.covariates.is_empty() {
            for (_, name) in tables[last].value_columns() {
                if finder.use_of(name).is_none_or(|purpose| purpose == COVARIATE) {
                    covariates.push(finder.place(name, last)?);
                }
            }
        }
        let unlisted: Vec<_> =
            categorical.iter().filter(|it| !covariates.contains(it)).copied().collect();
        let is_categorical =
            |it: Place| categorical.contains(&it) || tables[it.table].is_categorical(it.column);
        let covariates =
            covariates.into_iter().chain(unlisted).map(|it| (it, is_categorical(it))).collect();
        Ok(Self { outcomes, offset, exposure, groups, covariates })
    }
}

/// What a client must know of the tables before it sends a request. A table that cannot be read by
/// itself is left for the analysis, which has the genotypes, to read or to refuse.
impl TraitInputs {
    /// Unless they are named, takes as traits all the columns with no other use; but none of `skipped`.
    pub fn name_traits(&mut self, skipped: &[String]) -> Result<(), InputError> {
        let Some(table) = self.parse(&self.table, "PHENO") else { return Ok(()) };
        if self.names.is_empty() {
            let mut finder = Finder { tables: &[&table], uses: HashMap::new() };
            let others = [&self.covariates, &self.categorical, &self.groups].into_iter().flatten();
            for name in others.chain(&self.offset).chain(&self.exposure) {
                // It may be in the other table.
                drop(finder.claim_all(std::slice::from_ref(name), 0, COVARIATE));
            }
            let free = table.value_columns().filter(|(_, name)| finder.use_of(name).is_none());
            let free: Vec<_> = free.map(|(_, name)| name.to_owned()).collect();
            if free.len() < 2 && skipped.is_empty() {
                return Ok(());
            }
            self.names = free;
        }
        self.names.retain(|name| !skipped.contains(name));
        if self.names.is_empty() {
            let (table, columns) = (table.name().to_owned(), table.describe_columns());
            return Err(InputError::WhichTrait { table, columns });
        }
        Ok(())
    }

    /// Leaves `skipped` out of the covariates, which are all of their table's unless they are named.
    pub fn name_covariates(&mut self, skipped: &[String]) -> Result<(), FileError> {
        if let Some(file) = self.covariate_table.as_ref().filter(|_| self.covariates.is_empty()) {
            let table = Table::parse(file, self.id_column.as_deref(), "COVAR")?;
            let used =
                self.names.iter().chain(&self.groups).chain(&self.offset).chain(&self.exposure);
            let used: HashSet<_> = used.map(String::as_str).collect();
            let free = table.value_columns().filter(|(_, name)| !used.contains(name));
            self.covariates = free.map(|(_, name)| name.to_owned()).collect();
        }
        self.covariates.retain(|name| !skipped.contains(name));
        self.categorical.retain(|name| !skipped.contains(name));
        if self.covariates.is_empty() {
            // Naming none would mean all.
            self.covariates.clone_from(&self.categorical);
            self.covariate_table.take_if(|_| self.categorical.is_empty());
        }
        Ok(())
    }

    /// Whether any trait takes more than two values.
    pub fn has_many_numbers(&self) -> bool {
        let Some(table) = self.parse(&self.table, "PHENO") else { return false };
        let covariates = self.parse(&self.covariate_table, "COVAR");
        let tables: Vec<_> = [&table].into_iter().chain(&covariates).collect();
        let (rows, codes) =
            (Vec::from_iter(0..table.len() as u32), MissingCodes::new(&self.missing_codes));
        let has_many =
            |it: &Place| Column::new(&table, it.column, &rows, &codes).has_many_numbers();
        Columns::find(self, &tables).is_ok_and(|columns| columns.outcomes.iter().any(has_many))
    }

    fn parse(&self, file: &Option<TextFile>, stem: &str) -> Option<Table> {
        Table::parse(file.as_ref()?, self.id_column.as_deref(), stem).ok()
    }
}

const COVARIATE: &str = "a covariate";

struct Finder<'a> {
    tables: &'a [&'a Table],
    /// By name, since one file may be given as both tables.
    uses: HashMap<&'a str, &'static str>,
}

impl Finder<'_> {
    fn outcome(&mut self, name: &str) -> Result<Place, InputError> {
        match self.tables[0].find(name)? {
            Some(column) => self.claim(Place { table: 0, column }, "the trait"),
            None => Err(self.no_column(name, 0)),
        }
    }

    /// The one column that has no other use; in a `.fam`, the first.
    fn only_outcome(&mut self, is_fam: bool) -> Result<Place, InputError> {
        let table = self.tables[0];
        let mut free: Vec<_> = table.value_columns().collect();
        free.retain(|&(column, name)| {
            !(is_fam && (name.eq_ignore_ascii_case("SEX") || table.is_categorical(column)))
        });
        if free.len() > 1 {
            free.retain(|(_, name)| self.use_of(name).is_none());
        }
        match (&free[..], is_fam) {
            (&[(column, _)], _) | (&[(column, _), ..], true) => {
                self.claim(Place { table: 0, column }, "the trait")
            }
            (_, true) => Err(InputError::NoTrait(table.name().to_owned())),
            _ => Err(InputError::WhichTrait {
                table: table.name().to_owned(),
                columns: table.describe_columns(),
            }),
        }
    }

    /// The places of `names`, each once.
    fn claim_all(
        &mut self,
        names: &[String],
        preferred: usize,
        purpose: &'static str,
    ) -> Result<Vec<Place>, InputError> {
        let mut places = Vec::new();
        for name in names {
            let found = self.place(name, preferred).map(|place| vec![place]);
            for place in found.or_else(|error| self.span(name, preferred).ok_or(error))? {
                if !places.contains(&place) {
                    places.push(self.claim(place, purpose)?);
                }
            }
        }
        Ok(places)
    }

    fn claim(&mut self, place: Place, purpose: &'static str) -> Result<Place, InputError> {
        let name = self.tables[place.table].column_name(place.column);
        if let Some(first) = self.use_of(name).filter(|&first| first != purpose) {
            return Err(InputError::TwoUses { name: name.to_owned(), first, second: purpose });
        }
        self.uses.insert(name, purpose);
        Ok(place)
    }

    fn use_of(&self, name: &str) -> Option<&'static str> {
        self.uses.get(name).copied()
    }

    fn place(&self, name: &str, preferred: usize) -> Result<Place, InputError> {
        for table in [preferred, self.tables.len() - 1 - preferred] {
            if let Some(column) = self.tables[table].find(name)? {
                return Ok(Place { table, column });
            }
        }
        Err(self.no_column(name, preferred))
    }

    /// PLINK's `PC1-PC10`: two columns and all between them.
    fn span(&self, name: &str, preferred: usize) -> Option<Vec<Place>> {
        let (first, last) = name.split_once('-')?;
        let (first, last) = (self.place(first, preferred).ok()?, self.place(last, preferred).ok()?);
        let places = (first.column..=last.column).map(|column| Place { column, ..first });
        (first.table == last.table && first.column < last.column).then(|| places.collect())
    }

    fn no_column(&self, name: &str, table: usize) -> InputError {
        let table = self.tables[table];
        table
            .fault(Fault::NoColumn { name: name.to_owned(), columns: table.describe_columns() })
            .into()
    }
}
