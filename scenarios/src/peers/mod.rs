//! Algorithms among equal devices, on encounters or a topology.

pub mod ad_psgd;
pub mod d_psgd;
pub mod decentralized_fedavg;
pub mod gossip;
pub mod gossip_ring;
pub mod local;
pub mod oppcl;
pub mod pso;
