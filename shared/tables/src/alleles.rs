//! How one file's alleles of a variant stand to another's.

/// The closest comes first, since A/AT and AT/A can be two variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Orientation {
    /// Whether they are on the other strand.
    pub is_flipped: bool,
    /// Whether one's first allele is the other's second.
    pub is_swapped: bool,
}

/// Empty for all but one base.
fn complement(allele: &str) -> &'static str {
    let index = ["A", "C", "G", "T"].iter().position(|it| it.eq_ignore_ascii_case(allele));
    index.map_or("", |index| ["T", "G", "C", "A"][index])
}

/// As PLINK and VCF write the allele that no one in a small sample has.
fn is_unknown(allele: &str) -> bool {
    matches!(allele, "" | "0" | ".")
}

impl Orientation {
    /// `None` if they are of different variants. An unknown allele may be any, if the other agrees.
    pub fn of(ours: [&str; 2], theirs: [&str; 2]) -> Option<Self> {
        let compare = |theirs: [&str; 2]| {
            let are_equal = |at: usize| ours[at].eq_ignore_ascii_case(theirs[at]);
            let are_known = |at: usize| !is_unknown(ours[at]) && !is_unknown(theirs[at]);
            [0, 1].map(|at| are_known(at).then(|| are_equal(at)))
        };
        let fits = |&Self { is_flipped, is_swapped }: &Self| {
            let theirs = if is_swapped { [theirs[1], theirs[0]] } else { theirs };
            match is_flipped {
                true => compare(theirs.map(complement)) == [Some(true); 2],
                false => {
                    matches!(compare(theirs), [Some(true), Some(true) | None] | [None, Some(true)])
                }
            }
        };
        let all = [(false, false), (false, true), (true, false), (true, true)];
        all.into_iter().map(|(is_flipped, is_swapped)| Self { is_flipped, is_swapped }).find(fits)
    }

    /// Whether a flip looks like a swap, as of A/T and C/G.
    pub fn is_ambiguous([first, second]: [&str; 2]) -> bool {
        !second.is_empty() && complement(first).eq_ignore_ascii_case(second)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alleles_match_in_either_order_and_on_either_strand() {
        let of =
            |ours, theirs| Orientation::of(ours, theirs).map(|it| (it.is_flipped, it.is_swapped));
        assert_eq!(of(["A", "G"], ["a", "g"]), Some((false, false)));
        assert_eq!(of(["A", "G"], ["G", "A"]), Some((false, true)));
        assert_eq!(of(["A", "G"], ["T", "C"]), Some((true, false)));
        assert_eq!(of(["A", "G"], ["C", "T"]), Some((true, true)));
        assert_eq!(of(["A", "T"], ["T", "A"]), Some((false, true)));
        assert_eq!(of(["0", "G"], ["G", "A"]), Some((false, true)));
        for theirs in [["A", "C"], ["AT", "G"], ["T", ""], ["0", "0"]] {
            assert_eq!(of(["A", "G"], theirs), None);
        }
    }
}
