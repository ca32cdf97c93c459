//! Helpers for tests that use the binary as a user does.
// Each test binary uses its own share of these.
#![allow(dead_code)]

pub mod many;
pub mod molecular;
mod table;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

pub use table::Table;
use tempfile::TempDir;

/// The arguments that analyse the trait of [`Sandbox::simulated`].
pub const COHORT: &str =
    "--bfile sim/cohort --pheno sim/traits.tsv --pheno-name trait --covar-name age,sex";

/// A number from -0.5 to 0.5 that looks random.
pub fn noise(person: usize, stream: u64) -> f64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&person.to_le_bytes(), stream) as f64 / u64::MAX as f64
        - 0.5
}

/// A temporary folder that commands run in, so that their paths can be short and relative.
pub struct Sandbox(TempDir);

/// A command that has ended.
#[derive(Debug)]
pub struct Outcome {
    /// Absent if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A sandbox whose folder `sim` holds what `fineloci simulate` writes with these arguments.
    pub fn simulated(arguments: &str) -> Self {
        let sandbox = Self::new();
        sandbox.ok(&format!("simulate {arguments} --out sim"));
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// `fineloci` with arguments that are split at spaces. The caller's own settings do not reach it.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fineloci"));
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("FINELOCI_") && name != "FINELOCI_KERNELS" {
                command.env_remove(name);
            }
        }
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments)).exits_with(0)
    }

    /// Runs a command that must be refused as bad input, and returns its messages.
    #[track_caller]
    pub fn refused(&self, arguments: &str) -> String {
        Outcome::of(&mut self.command(arguments)).exits_with(2).stderr
    }

    #[track_caller]
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).expect(name)
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.bytes(name)).expect(name)
    }

    #[track_caller]
    pub fn table(&self, name: &str) -> Table {
        Table::read(&self.path(name))
    }

    #[track_caller]
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).expect(name);
    }

    /// The sorted names in a folder, hidden ones included.
    #[track_caller]
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).expect(folder);
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The folders of several traits, without the files that list them.
    #[track_caller]
    pub fn traits_in(&self, folder: &str) -> Vec<String> {
        let mut names = self.list(folder);
        names.retain(|it| {
            ![".fineloci-overview.json", "index.html", "signals.tsv"].contains(&it.as_str())
        });
        names
    }

    /// Effect-allele counts of a PLINK file set, by variant and then person, decoded with none of the product's code.
    pub fn genotypes(&self, prefix: &str) -> Vec<Vec<Option<u8>>> {
        let people = self.text(&format!("{prefix}.fam")).lines().count();
        let call = |row: &[u8], person: usize| {
            [Some(2), None, Some(1), Some(0)]
                [usize::from(row[person / 4] >> (2 * (person % 4)) & 3)]
        };
        let bed = self.bytes(&format!("{prefix}.bed"));
        bed[3..]
            .chunks(people.div_ceil(4))
            .map(|row| (0..people).map(|person| call(row, person)).collect())
            .collect()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits_with(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }
}
