//! The passes over everyone's genotypes and kinship that the traits of a batch share.
//!
//! A trait's vectors have a 0 for each person whom it lacks. Products are sums of integers, so what a trait
//! gets does not depend on the others in its pass.

use std::sync::mpsc::{Sender, channel};

use fineloci_genotypes::{Columns, Counts};
use fineloci_tasks::{
    Broadcast, CountAmong, FileRow, Phase, Project, StageError, Subsets, Vectors,
};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::{lockstep::Turn, panel::Panel};
use crate::{Genome, Result, work::Work};

/// Variants in a task.
const SHARD: usize = 4096;

/// A panel, with everyone's genotypes.
pub struct Passes {
    pub panel: Panel,
    /// Every variant that is not excluded.
    pub listed: Genome,
    pub kinship_source: Broadcast,
}

/// Some of the panel's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variants {
    Kinship,
    Tested,
}

/// What vectors are multiplied by, from the quickest pass to the slowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Factor {
    Matrix,
    Variants(Variants),
}

pub enum Need {
    /// Among the people at these rows.
    Counts(Vec<u32>, Sender<Vec<Counts>>),
    /// A row for each column.
    Products(Factor, Columns, Sender<Array2<f64>>),
}

impl Need {
    pub fn kind(&self) -> Option<Factor> {
        match self {
            Self::Counts(..) => None,
            Self::Products(factor, ..) => Some(*factor),
        }
    }
}

impl Passes {
    /// The needs are of one kind.
    pub fn serve(&self, work: &Work, needs: Vec<Need>) -> Result<()> {
        let (kind, mut sets, mut counted) = (needs[0].kind(), Vec::new(), Vec::new());
        let (mut all, mut multiplied) = (Columns::new(self.listed.samples()), Vec::new());
        for need in needs {
            match need {
                Need::Counts(people, reply) => {
                    sets.push(people);
                    counted.push(reply);
                }
                Need::Products(_, columns, reply) => {
                    multiplied.push((all.len()..all.len() + columns.len(), reply));
                    all.append(columns);
                }
            }
        }
        // A trait that is gone needs no reply.
        let Some(factor) = kind else {
            let counts = self.count(work, sets)?;
            counted.into_iter().zip(counts).for_each(|(reply, it)| drop(reply.send(it)));
            return Ok(());
        };
        let products = self.multiply(work, factor, all)?;
        for (rows, reply) in multiplied {
            drop(reply.send(products.slice(s![rows, ..]).to_owned()));
        }
        Ok(())
    }

    fn count(&self, work: &Work, sets: Vec<Vec<u32>>) -> Result<Vec<Vec<Counts>>> {
        let Genome { source, rows, .. } = &self.listed;
        let mut counts = Vec::from_iter(sets.iter().map(|_| Vec::with_capacity(rows.len())));
        let tasks = rows.chunks(SHARD).map(|rows| CountAmong { rows: rows.to_vec() });
        work.enter(Phase::Count);
        for part in work.map(&[source, &Broadcast::new(Subsets(sets))], tasks)? {
            counts.iter_mut().zip(part).for_each(|(counts, part)| counts.extend(part));
        }
        Ok(counts)
    }

    fn multiply(&self, work: &Work, factor: Factor, columns: Columns) -> Result<Array2<f64>> {
        let (source, rows): (_, &[FileRow]) = match factor {
            Factor::Matrix => {
                let matrix = self.panel.matrix.as_ref().expect("only a matrix's operator asks");
                return Ok(matrix.multiply(&columns));
            }
            Factor::Variants(Variants::Kinship) => (&self.kinship_source, &self.panel.kinship_rows),
            Factor::Variants(Variants::Tested) => (&self.listed.source, &self.panel.rows),
        };
        let mut products = Array2::zeros((columns.len(), rows.len()));
        let tasks = rows.chunks(SHARD).map(|rows| Project { rows: rows.to_vec() });
        work.enter(Phase::Screen);
        let parts = work.map(&[source, &Broadcast::new(Vectors(vec![columns]))], tasks)?;
        for (mut target, part) in products.axis_chunks_iter_mut(Axis(1), SHARD).zip(parts) {
            target.assign(&part.t());
        }
        Ok(products)
    }
}

/// One trait's place in a batch.
pub struct Seat<'a> {
    pub(super) passes: &'a Passes,
    pub(super) turn: &'a Turn<Need>,
    /// Of the trait's people among everyone.
    pub places: Vec<usize>,
}

impl Seat<'_> {
    pub fn panel(&self) -> &Panel {
        &self.passes.panel
    }

    /// Everyone's genotypes.
    pub fn source(&self) -> &Broadcast {
        &self.passes.listed.source
    }

    /// The trait's people's part of everyone's values.
    pub fn own<T: Copy>(&self, values: &[T]) -> Array1<T> {
        self.places.iter().map(|&it| values[it]).collect()
    }

    /// Rows over the trait's people, as rows over everyone.
    pub fn padded(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let mut padded = Array2::zeros((rows.nrows(), self.passes.listed.samples()));
        for (mut target, row) in padded.rows_mut().into_iter().zip(rows.rows()) {
            self.places.iter().zip(row).for_each(|(&place, &value)| target[place] = value);
        }
        padded
    }

    fn ask<T>(&self, work: &Work, need: impl FnOnce(Sender<T>) -> Need) -> Result<T> {
        let ((sender, reply), mut clock) = (channel(), work.clock());
        let phase = clock.phase;
        clock.enter(phase);
        clock.charge(self.turn.wait(need(sender)).ok_or(StageError::Stopped)?);
        Ok(reply.try_recv().map_err(|_| StageError::Stopped)?)
    }

    /// Of every variant that is not excluded, among the trait's people.
    pub fn count(&self, work: &Work) -> Result<Vec<Counts>> {
        work.enter(Phase::Count);
        let people = self.own(&self.passes.listed.files.sample_rows).to_vec();
        self.ask(work, |reply| Need::Counts(people, reply))
    }

    /// The panel's matrix times columns over everyone.
    pub fn multiply(&self, work: &Work, columns: Columns) -> Result<Array2<f64>> {
        self.ask(work, |reply| Need::Products(Factor::Matrix, columns, reply))
    }

    /// `x'v` of each variant, for a vector over the trait's people that sums to 0. Rounding moves a z by less
    /// than `error`, or else by about 0.0001.
    pub fn scores(
        &self,
        work: &Work,
        of: Variants,
        vector: ArrayView1<f64>,
        error: f64,
    ) -> Result<Array1<f64>> {
        let step = vector.fold(0.0, |largest, it| it.abs().max(largest)) / f64::from(i8::MAX);
        let limbs = if step / 12f64.sqrt() < error * vector.std(0.0) { 1 } else { 2 };
        let columns = Columns::from_rows(self.padded(vector.insert_axis(Axis(0))).view(), limbs);
        let products =
            self.ask(work, |reply| Need::Products(Factor::Variants(of), columns, reply))?;
        Ok(products.remove_axis(Axis(0)))
    }
}
