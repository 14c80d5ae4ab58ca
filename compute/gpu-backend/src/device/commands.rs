//! Collects dispatches and hands them to the queue without waiting for them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::{Gpu, Page};
use crate::GpuError;

/// Workgroups are numbered in rows of this many, since a grid's side is limited.
pub(crate) const GRID_WIDTH: usize = 1 << 15;
const TABLE_WORDS_MIN: usize = 1 << 16;
/// A long batch is submitted in parts, so that the GPU works while the rest is recorded.
const DISPATCHES_PER_SUBMISSION: usize = 256;
const TABLE_WORDS_PER_SUBMISSION: usize = 1 << 20;
/// Enough to keep the GPU busy; more would only make batches smaller and reads slower.
const SUBMISSIONS_IN_FLIGHT_MAX: usize = 3;

#[derive(Debug)]
struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    page: Option<wgpu::BindGroup>,
    arguments: SmallVec<[u32; 12]>,
    grid: [u32; 3],
}

/// The buffers that every kernel sees, and the commands that are not yet submitted.
#[derive(Debug)]
pub(crate) struct Commands {
    gpu: Arc<Gpu>,
    work: wgpu::Buffer,
    table_buffer: wgpu::Buffer,
    non_finite: wgpu::Buffer,
    binding: wgpu::BindGroup,
    /// Bound where a kernel needs no page.
    no_page: Page,
    table: Vec<u32>,
    dispatches: Vec<Dispatch>,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

fn words(buffer: &wgpu::Buffer) -> usize {
    (buffer.size() / super::WORD_BYTES) as usize
}

impl Commands {
    /// The number of words in which kernels note non-finite results.
    pub const NON_FINITE_WORDS: usize = 256;

    pub fn new(gpu: Arc<Gpu>) -> Result<Self, GpuError> {
        let work = gpu.storage(1)?;
        let table_buffer = gpu.storage(TABLE_WORDS_MIN)?;
        let non_finite = gpu.storage(Self::NON_FINITE_WORDS)?;
        Ok(Self {
            binding: gpu.bind(&gpu.workspace_layout, &[&work, &table_buffer, &non_finite]),
            no_page: gpu.page(1)?,
            gpu,
            work,
            table_buffer,
            non_finite,
            table: Vec::new(),
            dispatches: Vec::new(),
            in_flight: VecDeque::new(),
        })
    }

    /// Makes the workspace at least `needed` words long, and up to `ample` so that it seldom grows.
    /// Its contents are lost.
    pub fn reserve(&mut self, needed: usize, ample: usize) -> Result<(), GpuError> {
        if needed > words(&self.work) {
            self.submit()?;
            self.work = self.gpu.storage((2 * needed).min(ample).max(needed))?;
            self.rebind();
        }
        Ok(())
    }

    fn rebind(&mut self) {
        let buffers = [&self.work, &self.table_buffer, &self.non_finite];
        self.binding = self.gpu.bind(&self.gpu.workspace_layout, &buffers);
    }

    /// Adds to the table that kernels read, and returns where. It lasts until the next submission.
    pub fn add_to_table<T: bytemuck::Pod>(&mut self, items: &[T]) -> usize {
        let start = self.table.len();
        self.table.extend_from_slice(bytemuck::cast_slice(items));
        start
    }

    /// Runs `groups` workgroups for each of `jobs` jobs, after all earlier dispatches.
    pub fn dispatch(
        &mut self,
        pipeline: &wgpu::ComputePipeline,
        page: Option<&Page>,
        arguments: impl IntoIterator<Item = usize>,
        groups: usize,
        jobs: usize,
    ) {
        if groups > 0 && jobs > 0 {
            self.dispatches.push(Dispatch {
                pipeline: pipeline.clone(),
                page: page.map(|page| page.binding.clone()),
                arguments: arguments.into_iter().map(|argument| argument as u32).collect(),
                grid: [groups.min(GRID_WIDTH), groups.div_ceil(GRID_WIDTH), jobs].map(|n| n as u32),
            });
        }
    }

    /// Submits if much has been recorded.
    pub fn submit_if_long(&mut self) -> Result<(), GpuError> {
        let is_long = self.dispatches.len() >= DISPATCHES_PER_SUBMISSION
            || self.table.len() >= TABLE_WORDS_PER_SUBMISSION;
        if is_long { self.submit() } else { Ok(()) }
    }

    /// Starts what has been recorded. Waits only if the GPU is far behind.
    pub fn submit(&mut self) -> Result<(), GpuError> {
        let submitted = if self.dispatches.is_empty() { Ok(()) } else { self.encode_and_submit() };
        self.dispatches.clear();
        self.table.clear();
        submitted?;
        if self.in_flight.len() > SUBMISSIONS_IN_FLIGHT_MAX
            && let Some(oldest) = self.in_flight.pop_front()
        {
            self.gpu.wait(oldest)?;
        }
        self.gpu.check()
    }

    fn encode_and_submit(&mut self) -> Result<(), GpuError> {
        self.gpu.check()?;
        if self.table.len() > words(&self.table_buffer) {
            self.table_buffer = self.gpu.storage(self.table.len().next_power_of_two())?;
            self.rebind();
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.binding, &[]);
        for Dispatch { pipeline, page, arguments, grid: [x, y, z] } in &self.dispatches {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(1, page.as_ref().unwrap_or(&self.no_page.binding), &[]);
            pass.set_immediates(0, bytemuck::cast_slice(arguments));
            pass.dispatch_workgroups(*x, *y, *z);
        }
        drop(pass);
        self.gpu.queue.write_buffer(&self.table_buffer, 0, bytemuck::cast_slice(&self.table));
        self.in_flight.push_back(self.gpu.queue.submit([encoder.finish()]));
        self.gpu.counters.dispatches.fetch_add(self.dispatches.len() as u64, Relaxed);
        Ok(())
    }

    /// The words in which kernels have noted non-finite results.
    pub fn read_non_finite(&self) -> Result<Vec<u32>, GpuError> {
        let floats = self.gpu.read(&self.non_finite, 0, Self::NON_FINITE_WORDS)?;
        Ok(bytemuck::cast_slice(&floats).to_vec())
    }
}
