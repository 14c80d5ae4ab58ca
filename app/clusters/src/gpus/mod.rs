//! Finds the GPUs that a job or a pod was given among Vulkan's adapters.
//!
//! Schedulers name them in variables that only CUDA and ROCm obey. Vulkan lists all that it can
//! open, in an order of its own, and software adapters too.

use std::fs::{self, File};

use diagnostic::{Diagnostic, diagnostic};

/// With the value `all`, nothing here applies.
pub const OVERRIDE_VARIABLE: &str = "SWARM_SIM_ADAPTERS";

const NVIDIA: u32 = 0x10de;
const AMD: u32 = 0x1002;
const INTEL: u32 = 0x8086;
const VARIABLES: [(&str, u32); 3] =
    [("CUDA_VISIBLE_DEVICES", NVIDIA), ("ROCR_VISIBLE_DEVICES", AMD), ("ZE_AFFINITY_MASK", INTEL)];

/// What Vulkan says of an adapter.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// The PCI id of its maker.
    pub vendor: u32,
    /// As in `0000:3b:00.0`; empty if the driver does not say.
    pub pci_address: String,
    /// Whether it runs on the CPU.
    pub is_software: bool,
}

/// What the kernel says of a GPU that this process may open.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Card {
    vendor: u32,
    pci_address: String,
    uuid: String,
}

/// Names all of a job's or a pod's GPUs. There, adapters' numbers count only those.
pub fn adapter_flag(gpus: u32) -> String {
    let adapters: Vec<_> = (0..gpus).map(|adapter| adapter.to_string()).collect();
    format!("--adapter={}", adapters.join(","))
}

/// The places in `adapters` of the GPUs that this process was given, at least one; or `None` if
/// no scheduler allocates them. The error says why there is none, or why it cannot be told.
pub fn given(adapters: &[Adapter]) -> Result<Option<Vec<usize>>, Diagnostic> {
    let cards = [nvidia_cards(), amd_cards()].concat();
    choose(adapters, &cards, &|name| std::env::var(name).ok())
}

/// `cards` are in the order in which CUDA and ROCm count them. In a cgroup those count only what
/// they can open, and Slurm then numbers the job's GPUs from 0.
fn choose(
    adapters: &[Adapter],
    cards: &[Card],
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Option<Vec<usize>>, Diagnostic> {
    if variable(OVERRIDE_VARIABLE).is_some_and(|value| value == "all") {
        return Ok(None);
    }
    let hardware = |vendor: Option<u32>| {
        let fits = |it: &Adapter| !it.is_software && vendor.is_none_or(|id| id == it.vendor);
        let mut places: Vec<usize> = Vec::new();
        for (place, adapter) in adapters.iter().enumerate().filter(|(_, it)| fits(it)) {
            // Two drivers may offer one GPU.
            let is_same = |&other: &usize| adapters[other].pci_address == adapter.pci_address;
            if adapter.pci_address.is_empty() || !places.iter().any(is_same) {
                places.push(place);
            }
        }
        places
    };
    // Slurm sets every maker's variable, unless it is told the maker.
    let lists: Vec<_> =
        VARIABLES.iter().filter_map(|&(name, id)| Some((name, variable(name)?, id))).collect();
    let is_here = |id| cards.iter().any(|card| card.vendor == id) || !hardware(Some(id)).is_empty();
    let list = lists.iter().find(|list| is_here(list.2)).or(lists.first());
    let list = list.map(|(name, value, id)| (*name, value.clone(), Some(*id))).or_else(|| {
        let names = ["SLURM_STEP_GPUS", "SLURM_JOB_GPUS"];
        names.into_iter().find_map(|name| Some((name, variable(name)?, None)))
    });
    let found = |places: Vec<usize>| {
        let problem = "Vulkan offers none of the GPUs that this job or pod was given, and a software \
            adapter does not stand in for one; install their Vulkan driver";
        if places.is_empty() { Err(problem.into()) } else { Ok(Some(places)) }
    };
    let Some((name, value, vendor)) = list else {
        return match (variable("SLURM_JOB_ID"), variable("KUBERNETES_SERVICE_HOST")) {
            (Some(job), _) => {
                Err(diagnostic!("Slurm gave job {job} no GPU"; "ask for one with --gpus"))
            }
            // A pod has the device files of its own GPUs only.
            (None, Some(_)) => found(hardware(None)),
            (None, None) => Ok(None),
        };
    };

    let refuse = |problem: &str| Diagnostic::from(format!("{name}={value}: {problem}"));
    let entries: Vec<_> = value.split(',').map(str::trim).collect();
    if matches!(entries[0], "" | "-1" | "NoDevFiles") {
        return Err(refuse("this names no GPU; ask for one, or unset it"));
    }
    if value.contains("MIG-") {
        return Err(refuse("Vulkan cannot use a MIG instance; ask for a whole GPU"));
    }
    let offered = hardware(vendor);
    let cards: Vec<_> = cards.iter().filter(|card| Some(card.vendor) == vendor).collect();
    let lacks_address = offered.iter().any(|&place| adapters[place].pci_address.is_empty());
    if offered.is_empty() || cards.is_empty() || lacks_address {
        let count = offered.len();
        let is_beyond = |entry: &&str| entry.parse().is_ok_and(|number: usize| number >= count);
        let are_all = entries.len() == count
            && cards.len() <= count
            && (vendor.is_none() || !entries.iter().any(is_beyond));
        return if are_all || count == 0 {
            found(offered)
        } else {
            Err(refuse(&format!(
                "the drivers do not tell which of Vulkan's {count} GPUs this means, and the others may \
                 be another job's; ask for all of the node's GPUs"
            )))
        };
    }
    let place_of = |entry: &&str| {
        let card = match entry.parse::<usize>() {
            Ok(number) => cards.get(number),
            Err(_) => cards.iter().find(|card| !entry.is_empty() && card.uuid.starts_with(entry)),
        };
        let card = card.ok_or_else(|| refuse(&format!("there is no GPU {entry} to be opened")))?;
        let address = &card.pci_address;
        let place = offered.iter().find(|&&place| adapters[place].pci_address == *address);
        place.copied().ok_or_else(|| refuse(&format!("Vulkan does not offer the GPU at {address}")))
    };
    entries.iter().map(place_of).collect::<Result<_, _>>().map(Some)
}

/// The name of each folder in `folder`, and the text of its `file`.
fn files_in(folder: &str, file: &str) -> Vec<(String, String)> {
    let read = |entry: fs::DirEntry| {
        let text = fs::read_to_string(entry.path().join(file)).ok()?;
        Some((entry.file_name().into_string().ok()?, text))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(read).collect()
}

fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim)
}

fn if_open((card, device_file): (Card, String)) -> Option<Card> {
    File::open(device_file).ok().map(|_| card)
}

/// By PCI address, which the numbers of the device files need not follow.
fn nvidia_cards() -> Vec<Card> {
    let mut files = files_in("/proc/driver/nvidia/gpus", "information");
    files.sort();
    files.iter().filter_map(|(_, text)| nvidia_card(text)).filter_map(if_open).collect()
}

fn nvidia_card(text: &str) -> Option<(Card, String)> {
    let pci_address = field(text, "Bus Location:")?.to_lowercase();
    let uuid = field(text, "GPU UUID:").unwrap_or_default().to_owned();
    let device_file = format!("/dev/nvidia{}", field(text, "Device Minor:")?);
    Some((Card { vendor: NVIDIA, pci_address, uuid }, device_file))
}

/// By their numbers in the kernel's topology.
fn amd_cards() -> Vec<Card> {
    let mut files = files_in("/sys/class/kfd/kfd/topology/nodes", "properties");
    files.sort_by_key(|(name, _)| name.parse::<u32>().ok());
    files.iter().filter_map(|(_, text)| amd_card(text)).filter_map(if_open).collect()
}

fn amd_card(text: &str) -> Option<(Card, String)> {
    let number = |name| field(text, name)?.parse::<u64>().ok();
    // The topology has the CPUs too.
    number("simd_count ").filter(|&count| count > 0)?;
    let (domain, location) = (number("domain ").unwrap_or(0), number("location_id ")?);
    let (bus, device, function) = (location >> 8, (location >> 3) & 31, location & 7);
    let card = Card {
        vendor: AMD,
        pci_address: format!("{domain:04x}:{bus:02x}:{device:02x}.{function}"),
        uuid: format!("GPU-{:016x}", number("unique_id ").unwrap_or(0)),
    };
    Some((card, format!("/dev/dri/renderD{}", number("drm_render_minor ")?)))
}

#[cfg(test)]
mod tests;
