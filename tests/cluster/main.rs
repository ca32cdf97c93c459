//! The cluster, as real processes on the loopback interface.

#[path = "../common/mod.rs"]
mod common;

mod batches;
mod coordinator_faults;
mod damage;
mod deployments;
mod identity;
mod mock;
mod priors;
mod process;
mod queue;
mod rerun;
mod rig;
mod safety;
mod traits;
mod transport;
mod upgrade;
mod worker_faults;
