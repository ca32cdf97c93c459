//! Chromosome names, as different tools and species write them.

use std::cmp::Ordering;

/// PLINK numbers these, in this order, after the last autosome.
const OTHERS: [(&str, ChromosomeKind); 4] = [
    ("X", ChromosomeKind::X),
    ("Y", ChromosomeKind::Y),
    ("XY", ChromosomeKind::Pseudoautosomal),
    ("MT", ChromosomeKind::Mitochondrial),
];
pub(crate) const HUMAN_AUTOSOMES: u32 = 22;

/// How a chromosome is inherited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChromosomeKind {
    /// Scaffolds too.
    Autosome,
    X,
    /// `XY`, `PAR1` and `PAR2`: the ends of X that Y shares, of which both sexes have two copies.
    Pseudoautosomal,
    Y,
    Mitochondrial,
    /// The sex chromosomes of birds and moths, whose females are ZW.
    Z,
    W,
}

/// A chromosome, or a pseudoautosomal part of X. Two are equal however they are spelled, and are
/// ordered as the genome is: numbers first, then scaffolds by name.
#[derive(Clone, Debug)]
pub struct Chromosome {
    place: Place,
    part: Part,
    kind: ChromosomeKind,
    name: String,
    genome: Karyotype,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Numbered(u32),
    /// An index into [`OTHERS`], in a genome that gives them no number.
    Lettered(u32),
    Named(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Par1,
    Main,
    Par2,
}

impl Chromosome {
    /// The name in every output but the scan: `chr01` is `1`, and the human X is `23`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name in the scan. GWAS-SSF numbers the human X, Y and MT 23, 24 and 25, and has no XY.
    pub fn standard_name(&self) -> &str {
        match (self.genome, self.kind) {
            (Karyotype::HUMAN, ChromosomeKind::Pseudoautosomal) => "23",
            (Karyotype::HUMAN, ChromosomeKind::Mitochondrial) => "25",
            _ => &self.name,
        }
    }

    /// With no `chr`, and with letters for X, Y and MT. The pseudoautosomal regions are part of X.
    pub fn lettered_name(&self) -> &str {
        let kind = match self.kind {
            ChromosomeKind::Pseudoautosomal => ChromosomeKind::X,
            kind => kind,
        };
        OTHERS.iter().find(|it| it.1 == kind).map_or(bare(&self.name), |it| it.0)
    }

    /// Orders the scan, and is the same for those with one [`Self::standard_name`].
    pub fn standard_order(&self) -> impl Ord + use<> {
        if self.genome == Karyotype::HUMAN { self.whole().place } else { self.place.clone() }
    }

    pub fn kind(&self) -> ChromosomeKind {
        self.kind
    }

    pub fn is_autosome(&self) -> bool {
        self.kind == ChromosomeKind::Autosome
    }

    /// The chromosome along which its positions count: itself, or X for a pseudoautosomal part.
    pub fn whole(&self) -> Self {
        match self.kind {
            ChromosomeKind::Pseudoautosomal => self.genome.other(0),
            _ => self.clone(),
        }
    }

    /// X includes its pseudoautosomal parts, and XY includes PAR1 and PAR2.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        let is_xy = self.kind == ChromosomeKind::Pseudoautosomal && self.part == Part::Main;
        self == other || *self == other.whole() || is_xy && other.kind == self.kind
    }

    pub(crate) fn is_scaffold(&self) -> bool {
        matches!(self.place, Place::Named(_))
    }

    fn key(&self) -> (&Place, Part, ChromosomeKind) {
        (&self.place, self.part, self.kind)
    }
}

impl PartialEq for Chromosome {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Chromosome {}

impl PartialOrd for Chromosome {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Chromosome {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

/// What the names of a species' chromosomes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Karyotype {
    /// The next four numbers are X, Y, XY and MT.
    Autosomes(u32),
    /// Not human, and any sex chromosome goes by its letter: every number is an autosome.
    Lettered,
    /// Autosomes have Roman numerals, as in yeast, whose X is ten, or C. elegans, whose X is not.
    Roman { x_is_ten: bool },
    /// Not human, and not stated: every number is taken for an autosome.
    Unknown,
}

impl Karyotype {
    pub const HUMAN: Self = Self::Autosomes(HUMAN_AUTOSOMES);

    pub fn chromosome(self, name: &str) -> Chromosome {
        let plain = |place, kind, name: &str| Chromosome {
            place,
            part: Part::Main,
            kind,
            name: name.to_owned(),
            genome: self,
        };
        let bare = bare(name);
        if let (Self::Roman { x_is_ten }, Some(number)) = (self, roman(bare))
            && (x_is_ten || number != 10)
        {
            return plain(Place::Numbered(number), ChromosomeKind::Autosome, name);
        }
        if let Ok(number) = bare.parse::<u32>() {
            return match self {
                Self::Autosomes(last) if (1..=4).contains(&number.saturating_sub(last)) => {
                    self.other(number - last - 1)
                }
                _ => plain(Place::Numbered(number), ChromosomeKind::Autosome, &number.to_string()),
            };
        }
        let end_of_x =
            |part| Chromosome { part, kind: ChromosomeKind::Pseudoautosomal, ..self.other(0) };
        let named = |kind, name| plain(Place::Named(bare.to_owned()), kind, name);
        match bare.to_ascii_uppercase().as_str() {
            "X" => self.other(0),
            "Y" => self.other(1),
            "XY" => self.other(2),
            "MT" | "M" => self.other(3),
            "PAR1" => end_of_x(Part::Par1),
            "PAR2" => end_of_x(Part::Par2),
            _ if bare == "Z" => named(ChromosomeKind::Z, bare),
            _ if bare == "W" => named(ChromosomeKind::W, bare),
            _ => named(ChromosomeKind::Autosome, name),
        }
    }

    /// One of [`OTHERS`].
    fn other(self, index: u32) -> Chromosome {
        let (letters, kind) = OTHERS[index as usize];
        let place = match self {
            Self::Autosomes(last) => Place::Numbered(last.saturating_add(1 + index)),
            _ => Place::Lettered(index),
        };
        let name = match place {
            Place::Numbered(number) if self == Self::HUMAN => number.to_string(),
            _ => letters.to_owned(),
        };
        Chromosome { place, part: Part::Main, kind, name, genome: self }
    }
}

/// Without `chr`.
pub(crate) fn bare(name: &str) -> &str {
    match name.split_at_checked(3) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("chr") => rest,
        _ => name,
    }
}

/// I to XXXIX. `L`, `C`, `D` and `M` name other things.
pub(crate) fn roman(name: &str) -> Option<u32> {
    const UNITS: [&str; 10] = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    let rest = name.trim_start_matches(['X', 'x']);
    let units = UNITS.iter().position(|it| it.eq_ignore_ascii_case(rest))?;
    let number = 10 * (name.len() - rest.len()) + units;
    (1..40).contains(&number).then_some(number as u32)
}
