//! Algorithms among equal devices, on encounters or a topology.

pub mod ad_psgd;
pub mod cached_gossip;
pub mod choco;
pub mod d_psgd;
pub mod decentralized_fedavg;
pub mod epidemic;
pub mod gossip;
pub mod gossip_ring;
pub mod gradient_tracking;
pub mod local;
pub mod lock_step;
pub mod oppcl;
pub mod pso;
pub mod push_sum;
