//! The kernels that need no model. Their length is a late argument, and their launch's `rows`.

use super::{Kernel, THREADS, wgsl};

/// The words that one workgroup copies.
pub(crate) const COPY_SPAN: usize = 8 * THREADS;
/// The terms that one workgroup sums.
const SUM_SPAN: usize = 32 * THREADS;

/// Moves words between the workspace and a page.
pub(crate) fn copy() -> Kernel {
    Kernel::new("copy", wgsl!("copy"))
        .count("SPAN", COPY_SPAN)
        .groups(|len| len.div_ceil(COPY_SPAN))
}

/// Combines, multiplies or chooses.
pub(crate) fn element_wise() -> Kernel {
    Kernel::new("vector", wgsl!("vector"))
        .late_arguments(&["len"])
        .groups(|len| len.div_ceil(THREADS))
}

/// Applies a function to each element, or to each pair.
pub(crate) fn functions() -> Kernel {
    Kernel::new("functions", concat!(wgsl!("floats"), wgsl!("powers"), wgsl!("functions")))
        .late_arguments(&["len"])
        .groups(|len| len.div_ceil(THREADS))
}

/// One of the two kernels that reduce a vector: first each span of it, then the spans' `sums`.
fn half(name: &'static str, code: &str) -> Kernel {
    let kernel = Kernel::new(name, code).count("SPAN", SUM_SPAN).summing(SUM_SPAN);
    kernel.late_arguments(&["input", "len", "sums", "output"])
}

/// The two halves of a Euclidean norm.
pub(crate) fn norm() -> Vec<Kernel> {
    let squares = half("squares", wgsl!("squares")).groups(|len| len.div_ceil(SUM_SPAN));
    vec![squares, half("root", wgsl!("root"))]
}

/// The words that a norm of `len` elements needs for its `sums`.
pub(crate) fn norm_sums_len(len: usize) -> usize {
    3 * len.div_ceil(SUM_SPAN)
}

/// The two halves of a sum or a dot product.
pub(crate) fn sum() -> Vec<Kernel> {
    // Scaled by 2¹⁹⁰ up, down or not at all, any product of two floats is in range with room to add.
    let half = |name, code| half(name, code).code(wgsl!("floats")).code("const SHIFT = 190i;");
    let spans = half("span_sums", wgsl!("span_sums")).groups(|len| len.div_ceil(SUM_SPAN));
    vec![spans, half("whole_sum", wgsl!("whole_sum"))]
}

/// The words that a sum of `len` terms needs for its `sums`.
pub(crate) fn span_sums_len(len: usize) -> usize {
    4 * len.div_ceil(SUM_SPAN)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::device::{Commands, Gpu};
    use crate::kernels::record::{Record, Rule};
    use crate::kernels::{Launch, Pipelines};

    /// No software adapter has a buffer long enough to have its grid rounded up, so this asks for
    /// the surplus outright.
    #[test]
    fn surplus_workgroups_of_a_reduction_write_nothing() {
        const WORDS: usize = 32;
        let info = crate::choose_adapters(&[]).unwrap().remove(0);
        let gpu = Arc::new(Gpu::open(&info, None, Arc::default()).unwrap());
        let [copy, norm, sum] =
            Pipelines::new(Arc::clone(&gpu)).compile([vec![copy()], norm(), sum()]).unwrap();
        let mut commands = Commands::new(Arc::clone(&gpu)).unwrap();
        commands.reserve(WORDS, WORDS).unwrap();
        for (spans, sums_len) in [(&norm[0], norm_sums_len(1)), (&sum[0], span_sums_len(1))] {
            let page = gpu.page(WORDS).unwrap();
            gpu.upload(&page, 0, bytemuck::cast_slice(&[7.0_f32; WORDS]));
            let [gather, scatter] = [Rule::Gather, Rule::Scatter].map(|rule| {
                let record = Record::new(rule, 0, WORDS);
                Launch { records: commands.add_to_table(&[record]), jobs: 1, rows: WORDS, room: 0 }
            });
            copy[0].run_with(&mut commands, gather, Some(&page), &[]);
            let surplus = Launch { rows: 3 * SUM_SPAN, ..gather };
            spans.run_with(&mut commands, surplus, None, &[0, 1, 1, 0]);
            copy[0].run_with(&mut commands, scatter, Some(&page), &[]);
            commands.submit().unwrap();
            let words = gpu.read(&page.buffer, 0, WORDS).unwrap();
            assert_eq!(words[1], 0.0);
            assert!(words[1 + sums_len..].iter().all(|&word| word == 7.0), "{:?}", &words[..]);
        }
    }
}
