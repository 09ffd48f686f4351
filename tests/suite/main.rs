//! Tests of the language as a whole, from source text to the numbers that a world shows.

mod allocation;
mod chance;
mod determinism;
mod differential;
mod endurance;
mod ensembles;
mod links;
mod manual;
mod parameters;
mod replicas;
mod scripts;
mod skipping;
mod snapshots;
mod stored;
mod subject;
mod unrolling;
mod vineyard;
