//! Line charts as SVG, PNG and PDF, tables as text, CSV, Markdown and LaTeX, and both on one HTML page.
//!
//! Whatever a name holds, it stays text in every format.
//!
//! ```
//! use figures::{Axis, Chart, Point, Series};
//!
//! let points = [(0.0, 0.1), (4.0, 0.8), (8.0, 0.9)].map(|(x, y)| Point { x, y, band: None });
//! let chart = Chart {
//!     title: None,
//!     x: Axis::named("Simulated time (h)"),
//!     y: Axis::named("Accuracy (fraction correct)"),
//!     series: vec![Series { label: "<gossip>".to_owned(), points: points.to_vec() }],
//!     target: Some(0.85),
//! };
//! assert!(chart.svg().contains(">&lt;gossip&gt;</text>"));
//! ```

mod chart;
mod font;
mod markup;
mod page;
mod rendering;
mod table;

pub use chart::{Axis, Chart, Point, Series};
pub use page::Page;
pub use table::Table;
