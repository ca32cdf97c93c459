//! Who is analysed, and why the others are not.

use fineloci_tables::{Table, TextFile, some_of};
use fineloci_tasks::Progress;

use super::{InputError, Inputs};

/// The people of a `.fam` who are still in the analysis.
pub(super) struct People<'a> {
    pub fam: &'a Table,
    /// Their rows in it, ascending. With `--repeated`, a line stands once for each of its replicates.
    pub rows: Vec<u32>,
    pub dropped: Vec<(String, usize)>,
    progress: &'a dyn Progress,
}

impl<'a> People<'a> {
    pub fn of(fam: &'a Table, rows: Vec<u32>, progress: &'a dyn Progress) -> Self {
        Self { fam, rows, dropped: Vec::new(), progress }
    }

    /// Everyone whom `--keep` and `--remove` let in.
    pub fn listed(
        fam: &'a Table,
        inputs: &Inputs,
        progress: &'a dyn Progress,
    ) -> Result<Self, InputError> {
        let Inputs { keep, remove, weights, .. } = inputs;
        let mut people = Self::of(fam, (0..fam.len() as u32).collect(), progress);
        let (kept, removed) = (people.in_any(keep, true)?, people.in_any(remove, false)?);
        if !keep.is_empty() {
            people.drop_where("not in --keep", |row| !kept[row]);
        }
        people.drop_where("in --remove", |row| removed[row]);
        // Only a score means anything for one person.
        people.need(if weights.is_some() { 1 } else { 2 })?;
        // Finding them in their own file shows up anyone who is there twice.
        fam.locate(fam, &people.rows)?;
        Ok(people)
    }

    /// Drops those who have no row in `table`. Returns, for each row of the `.fam`, its rows there.
    pub fn join(&mut self, table: &Table, may_repeat: bool) -> Result<Vec<Vec<u32>>, InputError> {
        if std::ptr::eq(table, self.fam) {
            return Ok((0..table.len() as u32).map(|row| vec![row]).collect());
        }
        let located = match may_repeat {
            true => table.locate_all(self.fam, &self.rows)?,
            false => table.locate(self.fam, &self.rows)?.into_iter().map(Vec::from_iter).collect(),
        };
        let mut rows = vec![Vec::new(); self.fam.len()];
        for (&person, own) in self.rows.iter().zip(located) {
            rows[person as usize] = own;
        }
        let (matched, name) = (rows.iter().flatten().count(), table.name());
        if matched == 0 {
            return Err(self.none_in_common(table));
        }
        let line = format!(
            "{name}: {matched} of its {} {} match the {} people genotyped",
            table.len(),
            table.parts(),
            self.rows.len()
        );
        if table.is_in_genotype_order() {
            let fam = self.fam.name();
            self.progress
                .note(&format!("{name} has no IDs, so its rows are the people of {fam}, in order"));
        } else if 2 * matched < table.len().min(self.rows.len()) {
            self.progress.warn(&format!(
                "{line}; check that both files write the IDs alike, leading zeros included"
            ));
        } else {
            self.progress.note(&line);
        }
        self.drop_where(&format!("not in {name}"), |row| rows[row].is_empty());
        Ok(rows)
    }

    /// Everyone's row in `table`, which must have them all.
    pub fn rows_in(&self, table: &Table) -> Result<Vec<u32>, InputError> {
        let found = table.locate(self.fam, &self.rows)?;
        let lacking: Vec<_> =
            self.rows.iter().zip(&found).filter(|(_, row)| row.is_none()).map(|it| *it.0).collect();
        match lacking.len() {
            0 => Ok(found.into_iter().flatten().collect()),
            count if count == found.len() => Err(self.none_in_common(table)),
            count => Err(InputError::PeopleLacking {
                file: table.name().to_owned(),
                count,
                people: found.len(),
                ids: self.some_ids(&lacking),
            }),
        }
    }

    /// `should_drop` is given each person's row in the `.fam`, in order.
    pub fn drop_where(&mut self, reason: &str, mut should_drop: impl FnMut(usize) -> bool) {
        let before = self.rows.len();
        self.rows.retain(|&row| !should_drop(row as usize));
        if self.rows.len() < before {
            self.dropped.push((reason.to_owned(), before - self.rows.len()));
        }
    }

    pub fn need(&self, least: usize) -> Result<(), InputError> {
        let left = self.rows.len();
        if left < least {
            Err(InputError::TooFewPeople { left, least, dropped: self.describe_dropped() })
        } else {
            Ok(())
        }
    }

    /// The end of a sentence; empty if no one was dropped.
    pub fn describe_dropped(&self) -> String {
        let reasons: Vec<_> =
            self.dropped.iter().map(|(reason, count)| format!("{count} ({reason})")).collect();
        if reasons.is_empty() { String::new() } else { format!("; dropped {}", reasons.join(", ")) }
    }

    pub fn ids(&self) -> Vec<(String, String)> {
        let ids = self.rows.iter().map(|&row| self.fam.full_id(row as usize));
        ids.map(|id| (id.fid.unwrap_or("0").to_owned(), id.iid.to_owned())).collect()
    }

    fn in_any(&self, lists: &[TextFile], must_match: bool) -> Result<Vec<bool>, InputError> {
        let mut in_any = vec![false; self.rows.len()];
        for file in lists {
            let Some(list) = Table::from_ids_among(file, self.fam)? else { continue };
            let listed = list.lists(self.fam, &self.rows)?;
            if !listed.contains(&true) {
                if must_match {
                    return Err(self.none_in_common(&list));
                }
                list.check_unmatched(self.fam)?;
                self.progress.warn(&format!(
                    "{} lists no one who is in {}",
                    file.name,
                    self.fam.name()
                ));
            }
            super::unite(&mut in_any, listed);
        }
        Ok(in_any)
    }

    fn none_in_common(&self, table: &Table) -> InputError {
        InputError::NoneInCommon {
            table: table.name().to_owned(),
            fam: self.fam.name().to_owned(),
            table_ids: some_of((0..table.len()).map(|row| table.id(row)), 3),
            fam_ids: self.some_ids(&self.rows),
        }
    }

    fn some_ids(&self, rows: &[u32]) -> String {
        some_of(rows.iter().map(|&row| self.fam.id(row as usize)), 3)
    }
}
