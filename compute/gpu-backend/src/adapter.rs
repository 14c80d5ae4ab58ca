//! Listing and choosing adapters.

use std::fmt;
use std::sync::LazyLock;

use diagnostic::diagnostic;
use serde::Serialize;

use crate::GpuError;

/// Loading the drivers can take most of a second, so it is done once.
static ADAPTERS: LazyLock<Vec<wgpu::Adapter>> = LazyLock::new(|| {
    let backends = wgpu::Backends::PRIMARY;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    pollster::block_on(instance.enumerate_adapters(backends))
});

/// What sort of processor an adapter is, from the most to the least promising.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AdapterKind {
    /// A GPU with its own memory.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A GPU seen through a hypervisor.
    Virtual,
    /// The driver does not say.
    Other,
    /// A driver that runs on the CPU.
    Software,
}

/// A GPU, or a driver that imitates one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AdapterInfo {
    /// Its place in wgpu's list, which [`GpuOptions::adapters`](crate::GpuOptions::adapters) takes.
    pub index: usize,
    /// The name that the driver gives it.
    pub name: String,
    /// What sort of processor it is.
    pub kind: AdapterKind,
    /// `vulkan`, `metal` or `dx12`.
    pub api: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it is a real GPU.
    pub is_hardware: bool,
    /// The PCI id of its maker.
    pub vendor: u32,
    /// As in `0000:3b:00.0`; empty if the driver does not say.
    pub pci_address: String,
}

impl AdapterInfo {
    fn new(index: usize, info: wgpu::AdapterInfo) -> Self {
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
            wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
            wgpu::DeviceType::VirtualGpu => AdapterKind::Virtual,
            wgpu::DeviceType::Other => AdapterKind::Other,
            wgpu::DeviceType::Cpu => AdapterKind::Software,
        };
        Self {
            index,
            name: info.name,
            kind,
            api: info.backend.to_str(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            is_hardware: kind < AdapterKind::Other,
            vendor: info.vendor,
            pci_address: info.device_pci_bus_id,
        }
    }

    /// The memory budget where the user sets none. wgpu does not tell how much an adapter has.
    pub fn default_memory_bytes(&self) -> u64 {
        if self.kind == AdapterKind::Discrete { 4 << 30 } else { 1 << 30 }
    }

    /// Everything that decides how it rounds.
    pub(crate) fn description(&self) -> String {
        format!("{}, {}, {}", self.name, self.api, self.driver)
    }

    pub(crate) fn handle(&self) -> &'static wgpu::Adapter {
        &ADAPTERS[self.index]
    }

    pub(crate) fn unsuitable(&self, reason: impl fmt::Display) -> GpuError {
        let remedy = "choose another, or use `--backend native`";
        diagnostic!("adapter {self} cannot be used: {reason}"; "{remedy}").into()
    }
}

impl fmt::Display for AdapterInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.index, self.description())
    }
}

/// The adapters of this machine; none if it has no driver.
pub fn adapters() -> Vec<AdapterInfo> {
    let infos = ADAPTERS.iter().map(wgpu::Adapter::get_info);
    infos.enumerate().map(|(index, info)| AdapterInfo::new(index, info)).collect()
}

/// The adapters at `indices`, or the best one if there are no indices.
pub fn choose_adapters(indices: &[usize]) -> Result<Vec<AdapterInfo>, GpuError> {
    choose(&adapters(), indices)
}

fn choose(listed: &[AdapterInfo], indices: &[usize]) -> Result<Vec<AdapterInfo>, GpuError> {
    let best = listed.iter().min_by_key(|info| info.kind).ok_or(GpuError::NoAdapter)?;
    let find = |&index: &usize| {
        listed.get(index).cloned().ok_or_else(|| GpuError::UnknownAdapter {
            index,
            listed: listed.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
        })
    };
    let chosen = indices.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let Some(first) = chosen.first() else { return Ok(vec![best.clone()]) };
    match chosen.iter().find(|other| other.description() != first.description()) {
        Some(other) => Err(GpuError::Unsuitable(diagnostic!(
            "adapters {first} and {other} are not of one kind, so results would depend on which ran \
             a job"; "choose adapters with the same name and driver"
        ))),
        None => Ok(chosen),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine() -> Vec<AdapterInfo> {
        let kinds = [
            ("llvmpipe", AdapterKind::Software),
            ("Iris", AdapterKind::Integrated),
            ("Radeon", AdapterKind::Discrete),
            ("Radeon", AdapterKind::Discrete),
        ];
        let describe = |(index, (name, kind)): (usize, (&str, _))| AdapterInfo {
            index,
            name: name.to_owned(),
            kind,
            api: "vulkan",
            driver: "Mesa".to_owned(),
            is_hardware: index > 0,
            vendor: 0,
            pci_address: String::new(),
        };
        kinds.into_iter().enumerate().map(describe).collect()
    }

    #[test]
    fn the_first_discrete_gpu_is_the_default() {
        assert_eq!(choose(&machine(), &[]).unwrap(), machine()[2..3]);
    }

    #[test]
    fn several_adapters_must_be_of_one_kind() {
        assert_eq!(choose(&machine(), &[2, 3]).unwrap().len(), 2);
        let message = choose(&machine(), &[2, 1]).unwrap_err().to_string();
        assert!(message.contains("2 (Radeon, vulkan, Mesa) and 1 (Iris"), "{message}");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn no_adapter_names_the_package_that_brings_one() {
        let message = choose(&[], &[]).unwrap_err().to_string();
        assert!(message.contains("apt-get install mesa-vulkan-drivers"), "{message}");
    }
}
