//! Replaces missing and repeated IDs, so that an ID can serve as a key.

use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_64;

use super::{NO_ID, Variant, Variants};
use crate::Fault;

impl Variants {
    fn id(&self, row: usize) -> &str {
        self.line(row).split_ascii_whitespace().next().unwrap_or_default()
    }

    /// IDs that more than one row has. Sorting hashes finds the few candidates without a large table.
    fn repeated_ids(&self) -> HashSet<&str> {
        let hash = |row| xxh3_64(self.id(row).as_bytes());
        let mut hashes: Vec<u64> = (0..self.len()).map(hash).collect();
        hashes.sort_unstable();
        let shared: HashSet<u64> =
            hashes.chunk_by(u64::eq).filter(|run| run.len() > 1).map(|run| run[0]).collect();
        if shared.is_empty() {
            return HashSet::new();
        }
        let mut seen = HashSet::new();
        let candidates = (0..self.len()).filter(|&row| shared.contains(&hash(row)));
        candidates.map(|row| self.id(row)).filter(|&id| !seen.insert(id)).collect()
    }

    pub(super) fn make_ids_unique(&mut self) -> Result<(), Fault> {
        let repeated = self.repeated_ids();
        let is_unusable = |row| self.id(row) == NO_ID || repeated.contains(self.id(row));
        let replace: Vec<bool> = (0..self.len()).map(is_unusable).collect();
        self.renamed = replace.iter().filter(|&&it| it).count();
        if self.renamed == 0 {
            return Ok(());
        }
        self.rename(|row, it| {
            let (chromosome, position) = (it.chromosome.name(), it.position);
            replace[row].then(|| {
                format!("{chromosome}:{position}:{}:{}", it.other_allele, it.effect_allele)
            })
        })?;
        // Variants may share their place and alleles too, as when positions are unknown.
        loop {
            let mut copies: HashMap<String, u32> =
                self.repeated_ids().into_iter().map(|id| (id.to_owned(), 0)).collect();
            if copies.is_empty() {
                return Ok(());
            }
            self.rename(|row, it| {
                let copy = copies.get_mut(it.id).filter(|_| replace[row])?;
                *copy += 1;
                Some(format!("{}_{copy}", it.id))
            })?;
        }
    }

    fn rename(
        &mut self,
        mut new_id: impl FnMut(usize, Variant) -> Option<String>,
    ) -> Result<(), Fault> {
        let mut text = String::with_capacity(self.text.len());
        let mut rows = self.rows.clone();
        for (index, row) in rows.iter_mut().enumerate() {
            let (line, variant) = (self.line(index), self.get(index));
            match new_id(index, variant) {
                Some(id) => {
                    let own = line.split_ascii_whitespace().nth(3).unwrap_or(variant.id);
                    text.extend([
                        &id,
                        " ",
                        variant.effect_allele,
                        " ",
                        variant.other_allele,
                        " ",
                        own,
                    ]);
                }
                None => text.push_str(line),
            }
            row.end = text.len().try_into().map_err(|_| Fault::TooLarge)?;
        }
        (self.text, self.rows) = (text, rows);
        Ok(())
    }
}
