//! How the genome's variants are numbered.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

/// A place among the variants tested, in the genome's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VariantIndex(pub usize);

impl VariantIndex {
    pub fn each(run: Range<usize>) -> impl DoubleEndedIterator<Item = Self> + Clone {
        run.map(Self)
    }
}

macro_rules! indexed_by_variant {
    ($($table:ty),*) => {$(
        impl<T> Index<VariantIndex> for $table {
            type Output = T;
            fn index(&self, variant: VariantIndex) -> &T {
                &self[variant.0]
            }
        }
        impl<T> IndexMut<VariantIndex> for $table {
            fn index_mut(&mut self, variant: VariantIndex) -> &mut T {
                &mut self[variant.0]
            }
        }
    )*};
}

indexed_by_variant!([T], Vec<T>);
