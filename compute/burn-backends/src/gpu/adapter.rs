//! Opens a wgpu adapter for burn.

use std::collections::BTreeMap;
use std::sync::Mutex;

use burn::tensor::Device;
use burn::tensor::wgpu::{WgpuSetup, wgpu};
use diagnostic::{Diagnostic, diagnostic};

use crate::panics::lock;

/// burn never closes a device, and compiles its kernels anew for each, so runs share them.
static OPENED: Mutex<BTreeMap<usize, Adapter>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub(super) struct Adapter {
    pub device: Device,
    /// Everything that decides how it rounds.
    pub description: String,
}

pub(super) fn open(index: usize) -> Result<Adapter, Diagnostic> {
    let mut opened = lock(&OPENED);
    if let Some(adapter) = opened.get(&index) {
        return Ok(adapter.clone());
    }
    let backends = wgpu::Backends::PRIMARY;
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..descriptor });
    let listed = pollster::block_on(instance.enumerate_adapters(backends));
    let adapter = listed.get(index).ok_or_else(|| missing(index, &listed))?.clone();
    let description = describe(&adapter);
    let device = connect(instance, adapter).map_err(|error| {
        diagnostic!(
            "adapter {index} ({description}) cannot be opened: {error}";
            "choose another, or use `--backend flex`"
        )
    })?;
    Ok(opened.entry(index).or_insert(Adapter { device, description }).clone())
}

fn connect(instance: wgpu::Instance, adapter: wgpu::Adapter) -> Result<Device, Diagnostic> {
    // burn chooses kernels by what the adapter offers, so the device must have it too.
    let unwanted =
        wgpu::Features::all_experimental_mask() | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS;
    let request = adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: adapter.features() - unwanted,
        required_limits: adapter.limits(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    });
    let (device, queue) = pollster::block_on(request).map_err(Diagnostic::new)?;
    let backend = adapter.get_info().backend;
    let setup = WgpuSetup { instance, adapter, device, queue, backend };
    Device::wgpu_options().setup(setup).init().map_err(Diagnostic::new)
}

fn describe(adapter: &wgpu::Adapter) -> String {
    let wgpu::AdapterInfo { name, backend, driver, driver_info, .. } = adapter.get_info();
    format!("{name}, {backend}, {driver} {driver_info}").trim().into()
}

fn missing(index: usize, listed: &[wgpu::Adapter]) -> Diagnostic {
    let name = |(index, adapter)| format!("{index} ({})", describe(adapter));
    let listed: Vec<String> = listed.iter().enumerate().map(name).collect();
    Diagnostic::from(if listed.is_empty() {
        "wgpu found no adapter; install your GPU's driver (on Debian or Ubuntu, `apt-get install \
         mesa-vulkan-drivers` brings AMD's, Intel's and a software one), or use `--backend flex`"
            .into()
    } else {
        format!("there is no adapter {index}; choose among {}", listed.join(", "))
    })
}
