//! Who is in the cohort, and in what order.

use std::io::{self, Write};

use rand::RngExt;

use super::{bits::PEOPLE, design::CohortDesign};
use crate::random::{Purpose, stream};

/// Unrelated people, or families, of one population, who are simulated together.
/// The file lists a group's fathers, then its mothers, then its first children, and so on.
#[derive(Clone, Copy)]
pub struct Group {
    pub population: usize,
    /// The number of unrelated people or of families.
    pub width: usize,
    /// 1 for unrelated people, or 2 parents.
    pub founders: usize,
    pub children: usize,
}

impl Group {
    pub fn roles(&self) -> usize {
        self.founders + self.children
    }
}

pub fn groups(design: &CohortDesign) -> Vec<Group> {
    let unrelated = design.samples - design.families * (design.children + 2);
    let share = |total: usize, rank| {
        total / design.populations + usize::from(rank < total % design.populations)
    };
    let mut groups = Vec::new();
    for population in 0..design.populations {
        // Spare families go to the first populations and spare people to the last, which keeps sizes close.
        let families = (share(design.families, population), 2, design.children);
        let unrelated = (share(unrelated, design.populations - 1 - population), 1, 0);
        for (count, founders, children) in [families, unrelated] {
            let group =
                |start| Group { population, width: PEOPLE.min(count - start), founders, children };
            groups.extend((0..count).step_by(PEOPLE).map(group));
        }
    }
    groups
}

/// Each person's population, numbered from 0, in the file's order.
pub fn populations(design: &CohortDesign) -> Vec<usize> {
    groups(design)
        .iter()
        .flat_map(|group| std::iter::repeat_n(group.population, group.width * group.roles()))
        .collect()
}

pub fn write_fam(groups: &[Group], seed: u64, out: &mut impl Write) -> io::Result<()> {
    let mut random = stream(seed, Purpose::Sex, 0);
    let (mut first_family, mut person) = (1, 1);
    for group in groups {
        let first_father = person;
        for role in 0..group.roles() {
            for column in 0..group.width {
                write!(out, "F{}\tP{person}\t", first_family + column)?;
                let father = first_father + column;
                if role < group.founders {
                    write!(out, "0\t0")?;
                } else {
                    write!(out, "P{father}\tP{}", father + group.width)?;
                }
                let is_parent = group.children > 0 && role < group.founders;
                writeln!(
                    out,
                    "\t{}\t-9",
                    if is_parent { role + 1 } else { random.random_range(1..=2) }
                )?;
                person += 1;
            }
        }
        first_family += group.width;
    }
    Ok(())
}
