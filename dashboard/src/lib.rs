//! Serves a run store to browsers and scripts: the State API under `/api`, and the web app.
//!
//! ```no_run
//! use dashboard::{ModelRequest, Server};
//!
//! let server = Server::bind("swarm-sim.db".as_ref(), "127.0.0.1:8080", None)?;
//! println!("{}", server.url());
//! let no_models = |_: ModelRequest| Err("this program rebuilds no models".into());
//! server.serve(&no_models, &|| false)?;
//! # Ok::<(), dashboard::ServeError>(())
//! ```
//!
//! `docs/api.md` describes the routes. The web app is in `web`: plain ES modules, embedded as they
//! are.

mod access;
mod assets;
mod downloads;
mod events;
mod openapi;
mod problem;
mod queries;
mod questions;
mod routes;
mod server;
mod shared;

pub use downloads::{ModelRequest, Rebuild, Rebuilt};
pub use questions::{Answerer, CompareQuery, Question};
pub use server::{ServeError, Server};
