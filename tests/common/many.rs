//! Enough traits, of enough people, to share a panel.

use super::{Sandbox, noise};

pub const MANY: &str = "--bfile sim/cohort --pheno many.tsv --covar-name age,sex";
pub const TRAITS: usize = 16;

/// `many.tsv` has `t1` to `t16`: the simulated trait with some noise, each without its own tenth of the people.
/// But `t2` lacks the last two fifths of them, and `t3` has only a third.
pub fn simulated(arguments: &str) -> Sandbox {
    let sandbox = Sandbox::simulated(&format!(
        "--samples 1100 --variants 1500 --chromosomes 4 --genome-mb 100 --causal 2 {arguments}"
    ));
    let table = sandbox.table("sim/traits.tsv");
    let values = table.numbers("trait");
    let is_binary = values.iter().all(|&it| it == 0.0 || it == 1.0);
    let value = |person: usize, number: usize| {
        let [lot, error] = [0, 100].map(|stream| noise(person, (stream + number) as u64));
        match number {
            2 if 5 * person >= 3 * values.len() => f64::NAN,
            3 if !person.is_multiple_of(3) => f64::NAN,
            _ if lot > 0.4 => f64::NAN,
            _ if is_binary => (values[person] - f64::from(error > 0.45)).abs(),
            _ => values[person] + 2.0 * error,
        }
    };
    let names: String = (1..=TRAITS).map(|number| format!("\tt{number}")).collect();
    let mut text = format!("IID\tage\tsex{names}\n");
    let others = ["IID", "age", "sex"].map(|name| table.column(name));
    for person in 0..values.len() {
        let cells: String = (1..=TRAITS).map(|it| format!("\t{}", value(person, it))).collect();
        text += &format!("{}{cells}\n", others.each_ref().map(|it| it[person]).join("\t"));
    }
    sandbox.write("many.tsv", text);
    sandbox
}
