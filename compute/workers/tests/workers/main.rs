//! Workers on loopback, served by threads of this process so that their backends can misbehave.

mod cluster;
mod fixture;
mod protocol;
