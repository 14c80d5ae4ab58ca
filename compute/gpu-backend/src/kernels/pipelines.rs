//! Compiles kernels, each once, on all cores.

use std::sync::{Arc, Mutex};
use std::thread;

use foldhash::HashMap;

use super::{CompiledKernel, Kernel};
use crate::GpuError;
use crate::device::{Gpu, lock};

/// The kernels that one adapter has compiled, by source.
pub(crate) struct Pipelines {
    gpu: Arc<Gpu>,
    compiled: HashMap<String, wgpu::ComputePipeline>,
}

impl Pipelines {
    pub fn new(gpu: Arc<Gpu>) -> Self {
        Self { gpu, compiled: HashMap::default() }
    }

    /// Compiles the kernels of all `lists` at once.
    pub fn compile<const LISTS: usize>(
        &mut self,
        lists: [Vec<Kernel>; LISTS],
    ) -> Result<[Vec<CompiledKernel>; LISTS], GpuError> {
        let missing: HashMap<String, &str> = (lists.iter().flatten())
            .map(|kernel| (kernel.source(), kernel.name))
            .filter(|(source, _)| !self.compiled.contains_key(source))
            .collect();
        let threads = thread::available_parallelism().map_or(1, usize::from).min(missing.len());
        let (missing, compiled) = (Mutex::new(missing.into_iter()), Mutex::new(&mut self.compiled));
        let next = || lock(&missing).next();
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| {
                    while let Some((source, name)) = next() {
                        let pipeline = pipeline(&self.gpu, name, &source);
                        lock(&compiled).insert(source, pipeline);
                    }
                });
            }
        });
        self.gpu.check()?;

        let step = |kernel: Kernel| CompiledKernel {
            pipeline: self.compiled[&kernel.source()].clone(),
            arguments: kernel.arguments.into_iter().map(|(_, place)| place).collect(),
            groups: kernel.groups,
        };
        Ok(lists.map(|list| list.into_iter().map(step).collect()))
    }
}

fn pipeline(gpu: &Gpu, name: &str, source: &str) -> wgpu::ComputePipeline {
    let descriptor = wgpu::ShaderModuleDescriptor {
        label: Some(name),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    };
    // Checks would guard every index and loop of the products' inner loops, and keep them from
    // being unrolled.
    let checks = wgpu::ShaderRuntimeChecks::unchecked();
    #[expect(unsafe_code)]
    // SAFETY: the source is ours and holds only numbers from the user. Every loop counts to a bound
    // and no divisor is zero. Every index follows from shapes that `Network` has checked, in a slot
    // that was sized from the same shapes; the kernels check rows and labels themselves.
    let module = unsafe { gpu.device.create_shader_module_trusted(descriptor, checks) };
    gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(name),
        layout: Some(&gpu.pipeline_layout),
        module: &module,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    })
}
