//! WGSL kernels, and how they are put together for one model.
//!
//! A kernel's source fixes its shapes and the order of its sums. Its arguments say only where things
//! are, and the grid only how many jobs there are, so no grouping of jobs can change a bit.

pub(crate) mod optimizer;
mod pipelines;
mod product;
pub(crate) mod record;
pub(crate) mod vector;

pub(crate) use pipelines::Pipelines;
pub(crate) use product::{Product, Side, Tiling};

use std::ops::Add;
use std::sync::Arc;

use crate::device::{Commands, GRID_WIDTH, Page};

/// The text of a file in `kernels/wgsl`.
macro_rules! wgsl {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/kernels/wgsl/", $name, ".wgsl"))
    };
}
pub(crate) use wgsl;

/// The size of a workgroup, unless a kernel has a reason for a smaller one.
pub(crate) const THREADS: usize = 256;

/// A word's offset in a job's slot, which depends on how many rows the slot has room for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub fixed: usize,
    pub per_row: usize,
}

impl Place {
    pub fn with_room_for(self, rows: usize) -> usize {
        self.fixed + self.per_row * rows
    }
}

impl From<usize> for Place {
    fn from(fixed: usize) -> Self {
        Self { fixed, per_row: 0 }
    }
}

impl Add<usize> for Place {
    type Output = Self;

    fn add(self, words: usize) -> Self {
        Self { fixed: self.fixed + words, ..self }
    }
}

/// The jobs that one dispatch serves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Launch {
    /// Where their records are in the table.
    pub records: usize,
    pub jobs: usize,
    /// The most rows that any of them has.
    pub rows: usize,
    /// The rows that each slot has room for.
    pub room: usize,
}

/// How many workgroups a job with this many rows needs.
type Groups = Arc<dyn Fn(usize) -> usize + Send + Sync>;

/// A kernel's source in the making, with its arguments.
#[derive(Clone)]
pub(crate) struct Kernel {
    name: &'static str,
    constants: String,
    code: String,
    arguments: Vec<(&'static str, Place)>,
    /// Arguments that are given at each dispatch.
    late_arguments: &'static [&'static str],
    threads: usize,
    groups: Groups,
}

impl Kernel {
    /// A kernel with one workgroup for each job.
    pub fn new(name: &'static str, code: &str) -> Self {
        Self {
            name,
            constants: String::new(),
            code: code.to_owned(),
            arguments: Vec::new(),
            late_arguments: &[],
            threads: THREADS,
            groups: Arc::new(|_| 1),
        }
    }

    pub fn code(mut self, code: &str) -> Self {
        self.code += code;
        self
    }

    fn constant(mut self, name: &str, value: std::fmt::Arguments) -> Self {
        self.constants += &format!("const {name} = {value};\n");
        self
    }

    pub fn count(self, name: &str, value: usize) -> Self {
        self.constant(name, format_args!("{value}u"))
    }

    /// Down, and across.
    pub fn pair(self, name: &str, [down, across]: [usize; 2]) -> Self {
        self.constant(name, format_args!("vec2u({down}u, {across}u)"))
    }

    pub fn flag(self, name: &str, value: bool) -> Self {
        self.constant(name, format_args!("{value}"))
    }

    pub fn number(self, name: &str, value: f32) -> Self {
        self.constant(name, format_args!("{value:e}f"))
    }

    pub fn argument(mut self, name: &'static str, place: impl Into<Place>) -> Self {
        self.arguments.push((name, place.into()));
        self
    }

    pub fn late_arguments(self, late_arguments: &'static [&'static str]) -> Self {
        Self { late_arguments, ..self }
    }

    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    pub fn groups(self, groups: impl Fn(usize) -> usize + Send + Sync + 'static) -> Self {
        Self { groups: Arc::new(groups), ..self }
    }

    /// Gives a thread to each of `per_row` elements of each row.
    pub fn each(self, per_row: usize) -> Self {
        let threads = if per_row < 16 { 64 } else { THREADS };
        let kernel = self.code(wgsl!("each")).count("PER_ROW", per_row).threads(threads);
        kernel.groups(move |rows| (rows * per_row).div_ceil(threads))
    }

    /// Lets a workgroup sum about `terms` terms with `total`.
    pub fn summing(self, terms: usize) -> Self {
        self.code(wgsl!("total")).threads((terms / 4).next_power_of_two().clamp(32, THREADS))
    }

    fn source(&self) -> String {
        let own = [("THREADS", self.threads as u32), ("GRID_WIDTH", GRID_WIDTH as u32)];
        let constants = own.iter().chain(&record::CONSTANTS);
        let constants: String =
            constants.map(|(name, value)| format!("const {name} = {value}u;\n")).collect();
        let names = self.arguments.iter().map(|(name, _)| name).chain(self.late_arguments);
        let fields: String = names.map(|name| format!(", {name}: u32")).collect();
        let arguments = format!("struct Arguments {{ records: u32{fields} }}\n");
        [&constants, &self.constants, &arguments, wgsl!("prelude"), &self.code].concat()
    }
}

/// A compiled kernel with its arguments.
pub(crate) struct CompiledKernel {
    pipeline: wgpu::ComputePipeline,
    arguments: Vec<Place>,
    groups: Groups,
}

impl CompiledKernel {
    pub fn run(&self, commands: &mut Commands, launch: Launch) {
        self.run_with(commands, launch, None, &[]);
    }

    /// Runs a kernel that reads or writes `page`, or has late arguments.
    pub fn run_with(
        &self,
        commands: &mut Commands,
        launch: Launch,
        page: Option<&Page>,
        late_arguments: &[usize],
    ) {
        let places = self.arguments.iter().map(|place| place.with_room_for(launch.room));
        let arguments = [launch.records].into_iter().chain(places);
        let arguments = arguments.chain(late_arguments.iter().copied());
        commands.dispatch(&self.pipeline, page, arguments, (self.groups)(launch.rows), launch.jobs);
    }
}
