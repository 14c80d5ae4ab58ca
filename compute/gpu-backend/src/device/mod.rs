//! One open adapter: its buffers, its queue and the values that it holds.

mod commands;
mod free_list;
mod heap;
mod resident;
mod shards;

pub(crate) use commands::{Commands, GRID_WIDTH};
pub(crate) use heap::{Block, Heap};
pub(crate) use resident::GpuValue;
pub(crate) use shards::Shards;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};

use diagnostic::diagnostic;
use jobs::Floats;
use wgpu::BufferUsages;

use crate::{AdapterInfo, AdapterKind, GpuError};

/// Kernels address memory in words: an `f32` or a `u32`.
pub(crate) const WORD_BYTES: u64 = 4;
/// The most that a kernel's arguments take; every driver allows this much.
const ARGUMENT_BYTES: u32 = 128;
const SHARED_BYTES: u32 = 32 << 10;

/// Locks a mutex whose contents stay valid when a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The totals of all of a backend's adapters.
#[derive(Debug, Default)]
pub(crate) struct Counters {
    pub dispatches: AtomicU64,
    pub read_backs: AtomicU64,
    pub spills: AtomicU64,
    pub bytes_uploaded: AtomicU64,
}

/// A buffer that kernels see as `outside`: stored values, uploaded values or samples.
#[derive(Clone, Debug)]
pub(crate) struct Page {
    pub buffer: wgpu::Buffer,
    pub binding: wgpu::BindGroup,
}

/// A device and its queue. Any thread may read from it.
#[derive(Debug)]
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub counters: Arc<Counters>,
    /// The longest buffer that a kernel can be given.
    pub words_max: usize,
    pub wants_compact_tiles: bool,
    pub pipeline_layout: wgpu::PipelineLayout,
    workspace_layout: wgpu::BindGroupLayout,
    page_layout: wgpu::BindGroupLayout,
    failure: Arc<OnceLock<GpuError>>,
}

impl Gpu {
    /// With `imitated_bytes_max`, it acts as a hardware GPU whose buffers can be that large.
    pub fn open(
        info: &AdapterInfo,
        imitated_bytes_max: Option<u64>,
        counters: Arc<Counters>,
    ) -> Result<Self, GpuError> {
        let adapter = info.handle();
        let limits = adapter.limits();
        let bytes_max = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let bytes_max = bytes_max.min(imitated_bytes_max.unwrap_or(u64::MAX));
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES,
            required_limits: wgpu::Limits {
                max_immediate_size: ARGUMENT_BYTES,
                max_compute_workgroup_storage_size: SHARED_BYTES,
                max_compute_invocations_per_workgroup: 256,
                max_compute_workgroup_size_x: 256,
                ..limits
            },
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        });
        let (device, queue) =
            pollster::block_on(request).map_err(|error| info.unsuitable(error))?;

        let failure = Arc::new(OnceLock::new());
        let on_error = Arc::clone(&failure);
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| match error {
                wgpu::Error::OutOfMemory { .. } => GpuError::OutOfMemory,
                other => GpuError::Failed(other.to_string().trim().to_owned()),
            });
        }));
        let on_loss = Arc::clone(&failure);
        device.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| {
                GpuError::Failed(format!("the device was lost ({reason:?}) {message}"))
            });
        });

        let workspace_layout = storage_layout(&device, &[false, true, false]);
        let page_layout = storage_layout(&device, &[false]);
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&workspace_layout), Some(&page_layout)],
            immediate_size: ARGUMENT_BYTES,
        });
        let gpu = Self {
            device,
            queue,
            counters,
            // Drivers disagree about byte offsets that need the 32nd bit.
            words_max: (bytes_max.min(1 << 31) / WORD_BYTES) as usize,
            wants_compact_tiles: info.kind == AdapterKind::Software && imitated_bytes_max.is_none(),
            pipeline_layout,
            workspace_layout,
            page_layout,
            failure,
        };
        gpu.check().map(|()| gpu)
    }

    /// The first error that wgpu has reported, if any.
    pub fn check(&self) -> Result<(), GpuError> {
        self.failure.get().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    /// Stops all further work, and returns the first reason for that.
    pub fn fail(&self, error: GpuError) -> GpuError {
        self.failure.get_or_init(|| error).clone()
    }

    /// Refuses `words` if one buffer cannot hold them.
    pub fn check_fits(
        &self,
        words: usize,
        what: impl FnOnce() -> String,
        remedy: &'static str,
    ) -> Result<(), GpuError> {
        if words <= self.words_max {
            return Ok(());
        }
        let [bytes, bytes_max] = [words, self.words_max].map(|words| words as u64 * WORD_BYTES);
        Err(GpuError::Unsuitable(diagnostic!(
            "{} needs {bytes} bytes in one GPU buffer, and this adapter allows {bytes_max}", what();
            "{remedy}, or use `--backend native`"
        )))
    }

    /// A zeroed buffer. Running out of memory here leaves the device usable.
    fn buffer(&self, words: usize, usage: BufferUsages) -> Result<wgpu::Buffer, GpuError> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: words.max(1) as u64 * WORD_BYTES,
            usage,
            mapped_at_creation: false,
        });
        match pollster::block_on(scope.pop()) {
            Some(_) => Err(GpuError::OutOfMemory),
            None => self.check().map(|()| buffer),
        }
    }

    fn storage(&self, words: usize) -> Result<wgpu::Buffer, GpuError> {
        self.buffer(words, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)
    }

    fn bind(&self, layout: &wgpu::BindGroupLayout, buffers: &[&wgpu::Buffer]) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        self.device.create_bind_group(&descriptor)
    }

    pub fn page(&self, words: usize) -> Result<Page, GpuError> {
        let buffer = self.storage(words)?;
        Ok(Page { binding: self.bind(&self.page_layout, &[&buffer]), buffer })
    }

    /// Copies `bytes` to word `start` of `page`, before any command that is submitted later.
    pub fn upload(&self, page: &Page, start: usize, bytes: &[u8]) {
        self.counters.bytes_uploaded.fetch_add(bytes.len() as u64, Relaxed);
        let offset = start as u64 * WORD_BYTES;
        let (words, rest) = bytes.as_chunks::<4>();
        self.queue.write_buffer(&page.buffer, offset, words.as_flattened());
        if !rest.is_empty() {
            let mut last = [0; 4];
            last[..rest.len()].copy_from_slice(rest);
            self.queue.write_buffer(&page.buffer, offset + size_of_val(words) as u64, &last);
        }
    }

    /// Waits until a submission is done.
    fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<(), GpuError> {
        self.check()?;
        let until = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        // wgpu panics if the device is lost during a wait.
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(until))) {
            Ok(Ok(_)) => self.check(),
            Ok(Err(error)) => Err(self.fail(GpuError::Failed(error.to_string()))),
            Err(_) => Err(self.fail(GpuError::Failed("the device was lost".to_owned()))),
        }
    }

    /// `len` words from word `start` of `buffer`, once all work submitted so far is done.
    pub fn read(
        &self,
        buffer: &wgpu::Buffer,
        start: usize,
        len: usize,
    ) -> Result<Floats, GpuError> {
        self.counters.read_backs.fetch_add(1, Relaxed);
        let staging = self.buffer(len, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let [offset, bytes] = [start, len].map(|words| words as u64 * WORD_BYTES);
        encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, bytes);
        let (sender, mapped) = mpsc::channel();
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |result| {
            sender.send(result).ok();
        });
        let submission = self.queue.submit([encoder.finish()]);
        self.wait(submission)?;
        let failed = |error: &dyn std::error::Error| self.fail(GpuError::Failed(error.to_string()));
        // Another thread's wait may be the one that runs the callback.
        mapped.recv().map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
        let view = staging.get_mapped_range(..).map_err(|error| failed(&error))?;
        Ok(Floats::from(&bytemuck::cast_slice::<u8, f32>(&view)[..len]))
    }
}

/// A layout of storage buffers, each read-only or not.
fn storage_layout(device: &wgpu::Device, read_only: &[bool]) -> wgpu::BindGroupLayout {
    let entry = |(binding, &read_only)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only },
            has_dynamic_offset: false,
            min_binding_size: wgpu::BufferSize::new(WORD_BYTES),
        },
        count: None,
    };
    let entries: Vec<_> = (0..).zip(read_only).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu() -> Gpu {
        Gpu::open(&crate::choose_adapters(&[]).unwrap()[0], None, Arc::default()).unwrap()
    }

    #[test]
    fn a_lost_device_is_an_error() {
        let gpu = gpu();
        let page = gpu.page(4).unwrap();
        gpu.upload(&page, 1, &2.5_f32.to_le_bytes());
        assert_eq!(gpu.read(&page.buffer, 0, 2).unwrap()[..], [0.0, 2.5]);
        gpu.device.destroy();
        assert!(matches!(gpu.read(&page.buffer, 0, 2), Err(GpuError::Failed(_))));
        assert!(matches!(gpu.page(4), Err(GpuError::Failed(_))));
    }

    #[test]
    fn a_buffer_beyond_the_limits_is_an_error() {
        assert!(matches!(gpu().page(1 << 50), Err(GpuError::Failed(_))));
    }
}
