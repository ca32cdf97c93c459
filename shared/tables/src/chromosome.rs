//! Chromosome names, as different tools and species write them.

/// PLINK numbers X, Y, XY and MT, in this order, after the last autosome.
const OTHERS: [&str; 4] = ["X", "Y", "XY", "MT"];
const HUMAN_AUTOSOMES: u32 = 22;

/// Ordered as the genome is: numbers first, then scaffolds by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chromosome {
    place: Place,
    name: String,
    is_autosome: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Numbered(u32),
    /// An index into [`OTHERS`], in a genome that gives them no number.
    Lettered(u32),
    Named,
}

impl Chromosome {
    /// The name in every output: `chr01` is `1`, and the human X is `23`.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_autosome(&self) -> bool {
        self.is_autosome
    }

    pub(crate) fn is_scaffold(&self) -> bool {
        self.place == Place::Named
    }
}

/// Which numbers are autosomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Genome {
    Autosomes(u32),
    /// Not human, and not stated: every number is an autosome.
    Unknown,
}

impl Genome {
    pub const HUMAN: Self = Self::Autosomes(HUMAN_AUTOSOMES);

    /// Human, unless a number is too high for that. `None` if X and 23 may or may not be the same.
    pub(crate) fn infer(names: &[&str]) -> Option<Self> {
        let places: Vec<_> = names.iter().map(|name| place(name)).collect();
        let too_high =
            |place: &Place| matches!(place, &Place::Numbered(it) if it > HUMAN_AUTOSOMES + 4);
        let has_x = names.iter().any(|name| bare(name).eq_ignore_ascii_case("X"));
        if places.iter().any(too_high) {
            Some(Self::Unknown)
        } else if has_x && places.contains(&Place::Numbered(HUMAN_AUTOSOMES + 1)) {
            None
        } else {
            Some(Self::HUMAN)
        }
    }

    pub fn chromosome(self, name: &str) -> Chromosome {
        let place = match (place(name), self) {
            (Place::Lettered(index), Self::Autosomes(last)) => {
                Place::Numbered(last.saturating_add(1 + index))
            }
            (place, _) => place,
        };
        let other = match (place, self) {
            (Place::Lettered(index), _) => Some(index),
            (Place::Numbered(number), Self::Autosomes(last)) if number > last => {
                Some(number - last - 1)
            }
            _ => None,
        };
        let (name, is_autosome) = match (place, other.and_then(|index| OTHERS.get(index as usize)))
        {
            (_, Some(&letters)) if self != Self::HUMAN => (letters.to_owned(), false),
            (Place::Numbered(number), letters) => (number.to_string(), letters.is_none()),
            // The sex chromosomes of birds and moths.
            _ if ["Z", "W"].contains(&bare(name)) => (bare(name).to_owned(), false),
            _ => (name.to_owned(), true),
        };
        Chromosome { place, name, is_autosome }
    }
}

fn bare(name: &str) -> &str {
    match name.split_at_checked(3) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("chr") => rest,
        _ => name,
    }
}

fn place(name: &str) -> Place {
    match bare(name).to_ascii_uppercase().as_str() {
        // The pseudoautosomal regions have X's coordinates.
        "X" | "PAR1" | "PAR2" => Place::Lettered(0),
        "Y" => Place::Lettered(1),
        "XY" => Place::Lettered(2),
        "MT" | "M" => Place::Lettered(3),
        other => other.parse().map_or(Place::Named, Place::Numbered),
    }
}
