//! Each variant's linkage to the kinship variants around it.

use fineloci_genotypes::Columns;
use fineloci_stats::calibration::LocalLinkage;
use fineloci_tasks::{Broadcast, PanelLinkage, Phase, Vectors};

use super::{Route, Study};
use crate::Error;

/// Variants share a window if they lie within one `core` of kinship variants. It adds a `margin` on each side.
struct Window {
    core: usize,
    margin: usize,
}

const WIDE: Window = Window { core: 72, margin: 48 };
/// In a smaller cohort, distant correlations are mostly noise.
const NARROW: Window = Window { core: 44, margin: 26 };

impl Study<'_> {
    pub(super) fn panel_linkage(&self, variants: &[usize]) -> Result<Vec<LocalLinkage>, Error> {
        let tasks = variants.chunks(4).map(|variants| self.linkage_task(variants));
        Ok(self
            .work
            .map(&[&self.genome.source, &self.panel, &self.eigenvectors()], tasks)?
            .concat())
    }

    pub(super) fn all_panel_linkage(&self) -> Result<Vec<LocalLinkage>, Error> {
        let tasks = self
            .genome
            .shards
            .iter()
            .map(|shard| self.linkage_task(&shard.clone().collect::<Vec<_>>()));
        let inputs = [&self.genome.source, &self.panel, &self.eigenvectors()];
        Ok(self
            .work
            .pass(Phase::Linkage, "measuring linkage to the kinship variants", &inputs, tasks)?
            .concat())
    }

    fn eigenvectors(&self) -> Broadcast {
        let mut columns = Columns::new(self.genome.samples());
        self.model
            .basis()
            .into_iter()
            .for_each(|basis| columns.push_rows(basis.eigenvectors().view(), 1));
        Broadcast::new(Vectors(vec![columns]))
    }

    fn linkage_task(&self, variants: &[usize]) -> PanelLinkage {
        let panel = &self.kinship_variants;
        let Window { core: core_length, margin } =
            if self.route == Route::PackedKinship { WIDE } else { NARROW };
        // Within one file, rows order the variants of equal position.
        let is_same_file = std::ptr::eq(panel.files, self.genome.files());
        let key = |files: &'_ crate::cohort::FileSet, row: u32| {
            let variant = files.variants.get(row as usize);
            (variant.position, if is_same_file { row } else { 0 })
        };
        let core_of = |&variant: &usize| {
            let (chromosome, own) = (
                self.genome.variant(variant).chromosome,
                key(self.genome.files(), self.genome.rows[variant]),
            );
            let chromosome_of = |row: u32| panel.files.variants.get(row as usize).chromosome;
            panel.rows.partition_point(|&row| {
                (chromosome_of(row), key(panel.files, row)) < (chromosome, own)
            }) / core_length
        };
        let mut task = PanelLinkage {
            rows: self.genome.rows_of(variants),
            panel_rows: Vec::new(),
            windows: Vec::new(),
        };
        let mut start = 0;
        while let Some(core) = variants.get(start).map(core_of) {
            let rest = &variants[start..];
            let length = if rest.is_sorted() {
                rest.partition_point(|variant| core_of(variant) == core)
            } else {
                1
            };
            let near = (core * core_length).saturating_sub(margin)
                ..panel.rows.len().min((core + 1) * core_length + margin);
            task.windows.push((
                start..start + length,
                task.panel_rows.len()..task.panel_rows.len() + near.len(),
            ));
            task.panel_rows.extend(&panel.rows[near]);
            start += length;
        }
        task
    }
}
