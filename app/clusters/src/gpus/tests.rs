use super::*;

type Chosen = Result<Option<Vec<usize>>, Diagnostic>;

fn address(bus: u8) -> String {
    format!("0000:{bus:02x}:00.0")
}

/// Mesa's software adapter, and then a GPU on each of these buses.
fn vulkan(vendor: u32, buses: &[u8]) -> Vec<Adapter> {
    let software = Adapter { vendor: 0x10005, pci_address: String::new(), is_software: true };
    let gpu = |&bus: &u8| Adapter { vendor, pci_address: address(bus), is_software: false };
    [software].into_iter().chain(buses.iter().map(gpu)).collect()
}

fn kernel(vendor: u32, buses: &[u8]) -> Vec<Card> {
    let card =
        |&bus: &u8| Card { vendor, pci_address: address(bus), uuid: format!("GPU-{bus}abc") };
    buses.iter().map(card).collect()
}

fn chosen(adapters: &[Adapter], cards: &[Card], variables: &str) -> Chosen {
    let variable = |name: &str| {
        let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
        pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
    };
    choose(adapters, cards, &variable)
}

#[track_caller]
fn assert_refused(chosen: Chosen, expected: &str) {
    let problem = chosen.unwrap_err();
    assert!(problem.to_string().contains(expected), "{problem}");
}

#[test]
fn without_a_cgroup_numbers_and_uuids_are_matched_by_pci_address() {
    let (adapters, cards) = (vulkan(NVIDIA, &[4, 1, 3, 2]), kernel(NVIDIA, &[1, 2, 3, 4]));
    let with = |list| chosen(&adapters, &cards, &format!("CUDA_VISIBLE_DEVICES={list}"));
    assert_eq!(with("1,3"), Ok(Some(vec![4, 1])));
    assert_eq!(with("GPU-3a"), Ok(Some(vec![3])));
    assert_refused(with("4"), "no GPU 4");
    assert_refused(with("MIG-1abc"), "MIG");
    for none in ["", "-1", "NoDevFiles"] {
        assert_refused(with(none), "names no GPU");
    }
}

#[test]
fn in_a_cgroup_numbers_count_the_gpus_that_can_be_opened() {
    let (cards, job) = (kernel(NVIDIA, &[3, 4]), "SLURM_JOB_GPUS=2,3 CUDA_VISIBLE_DEVICES=0,1");
    assert_eq!(chosen(&vulkan(NVIDIA, &[3, 4]), &cards, job), Ok(Some(vec![1, 2])));
    assert_eq!(chosen(&vulkan(NVIDIA, &[1, 2, 3, 4]), &cards, job), Ok(Some(vec![3, 4])));
    assert_refused(chosen(&vulkan(NVIDIA, &[1, 3]), &cards, job), "0000:04:00.0");
}

#[test]
fn the_variable_of_the_gpus_maker_counts() {
    let job = "CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=1 ZE_AFFINITY_MASK=0";
    // Each GPU has two drivers, and ROCm does not count by address.
    let amd = chosen(&vulkan(AMD, &[1, 2, 1, 2]), &kernel(AMD, &[2, 1]), job);
    assert_eq!(amd, Ok(Some(vec![1])));
    // The processor's own graphics do not stand in for a GPU without a Vulkan driver.
    assert_refused(chosen(&vulkan(INTEL, &[0]), &kernel(NVIDIA, &[1]), job), "Vulkan driver");
}

#[test]
fn without_the_kernels_word_only_all_gpus_can_be_told() {
    let with = |variables| chosen(&vulkan(NVIDIA, &[1, 2]), &[], variables);
    assert_eq!(with("CUDA_VISIBLE_DEVICES=0,1"), Ok(Some(vec![1, 2])));
    assert_eq!(with("SLURM_STEP_GPUS=2,3"), Ok(Some(vec![1, 2])));
    assert_refused(with("CUDA_VISIBLE_DEVICES=0"), "another job's");
    assert_refused(with("CUDA_VISIBLE_DEVICES=2,3"), "another job's");
}

#[test]
fn a_job_or_a_pod_gets_no_software_adapter_unless_it_asks() {
    let (software, one_gpu) = (vulkan(NVIDIA, &[]), vulkan(NVIDIA, &[1]));
    let pod = "KUBERNETES_SERVICE_HOST=127.0.0.1";
    assert_eq!(chosen(&one_gpu, &[], pod), Ok(Some(vec![1])));
    assert_refused(chosen(&software, &[], pod), "software");
    assert_refused(chosen(&software, &[], "SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=0"), "software");
    assert_refused(chosen(&one_gpu, &[], "SLURM_JOB_ID=7"), "job 7 no GPU");
    assert_eq!(chosen(&software, &[], "SLURM_JOB_ID=7 SWARM_SIM_ADAPTERS=all"), Ok(None));
    assert_eq!(chosen(&software, &[], ""), Ok(None));
}

#[test]
fn the_drivers_files_give_the_address_and_the_device_file() {
    let nvidia = "Model: \t\t Tesla T4\nGPU UUID: \t GPU-59abc\nBus Location: \t 0000:3B:00.0\n\
        Device Minor: \t 2\n";
    assert_eq!(
        nvidia_card(nvidia),
        Some((kernel(NVIDIA, &[59])[0].clone(), "/dev/nvidia2".into()))
    );
    // 49,409 is 0xc101.
    let amd = "simd_count 440\nlocation_id 49409\ndomain 0\ndrm_render_minor 129\nunique_id 255\n";
    let (card, device_file) = amd_card(amd).unwrap();
    assert_eq!(
        [&*card.pci_address, &*card.uuid, &*device_file],
        ["0000:c1:00.1", "GPU-00000000000000ff", "/dev/dri/renderD129"]
    );
    assert_eq!(amd_card("simd_count 0\nlocation_id 0\ndrm_render_minor 0\n"), None);
}
