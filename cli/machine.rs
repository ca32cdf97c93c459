//! How much of this machine a command may use.

use std::{env, num::NonZero, path::PathBuf, thread};

use clap::{Args, builder::RangedU64ValueParser};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{failure::Failure, values};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Machine")]
pub struct MachineArgs {
    /// Threads to use [default: the cores that the cgroup or Slurm allows]
    #[arg(long, alias = "nThreads", value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// Memory to use, such as 500M or 16G; a bare number is MiB
    /// [default: 80% of what the cgroup or Slurm allows]
    #[arg(long, value_name = "SIZE", value_parser = values::bytes)]
    memory: Option<u64>,
    /// Folder that keeps PGEN, BGEN and VCF genotypes once they are decoded [default: $TMPDIR, or /tmp]
    #[arg(long, value_name = "DIR")]
    scratch: Option<PathBuf>,
}

impl MachineArgs {
    pub fn threads(&self) -> usize {
        self.threads.unwrap_or_else(|| {
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            slurm_cores(&variable).map_or(cores, |allowed| cores.min(allowed as usize))
        })
    }

    /// In bytes.
    pub fn memory(&self) -> u64 {
        self.memory.unwrap_or_else(allowed_memory)
    }

    /// Sizes the global rayon pool, and says where its threads keep scratch files. Call it once, before any work.
    pub fn start_threads(&self) -> Result<(), Failure> {
        self.scratch.iter().cloned().for_each(fineloci_genotypes::set_scratch_folder);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads()).build_global();
        pool.map_err(|error| Failure::other(format!("cannot start the threads: {error}")))
    }
}

/// It leaves room for the program itself and for mapped files.
pub fn allowed_memory() -> u64 {
    let limits = system_memory().into_iter().chain([slurm_memory(&variable)]);
    limits.flatten().filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX) / 5 * 4
}

/// The machine's memory, and the limit of this process's cgroup.
fn system_memory() -> [Option<u64>; 2] {
    let Ok(mut system) = System::new() else { return [None, None] };
    system.refresh_memory();
    let cgroup = sysinfo::get_current_pid().ok().and_then(|pid| {
        let this = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(this, false, ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    [Some(system.total_memory()), cgroup.map(|limits| limits.total_memory)]
}

/// Slurm writes 0 for "no limit".
fn variable(name: &str) -> Option<u64> {
    env::var(name).ok()?.parse().ok().filter(|&value| value > 0)
}

fn slurm_cores(variable: &dyn Fn(&str) -> Option<u64>) -> Option<u64> {
    variable("SLURM_CPUS_PER_TASK").or_else(|| variable("SLURM_CPUS_ON_NODE"))
}

fn slurm_memory(variable: &dyn Fn(&str) -> Option<u64>) -> Option<u64> {
    let for_cores = || variable("SLURM_MEM_PER_CPU")?.checked_mul(slurm_cores(variable)?);
    variable("SLURM_MEM_PER_NODE").or_else(for_cores)?.checked_mul(1 << 20)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slurm_memory_is_for_the_node_or_for_each_core() {
        let memory =
            |set: &[(&str, u64)]| slurm_memory(&|name| Some(set.iter().find(|it| it.0 == name)?.1));
        assert_eq!(memory(&[]), None);
        assert_eq!(memory(&[("SLURM_MEM_PER_NODE", 2048)]), Some(2 << 30));
        let task =
            [("SLURM_MEM_PER_CPU", 1024), ("SLURM_CPUS_PER_TASK", 3), ("SLURM_CPUS_ON_NODE", 8)];
        assert_eq!(memory(&task), Some(3 << 30));
    }
}
