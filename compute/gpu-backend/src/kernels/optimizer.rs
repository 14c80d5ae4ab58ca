//! The optimizer's kernel, in a training job and for a given gradient.

use native::Workload;

use super::{Kernel, THREADS, wgsl};

/// The source of a function `name`, which says whether optimizers change a weight of the model.
pub(crate) fn trainable_test(name: &str, workload: &Workload) -> String {
    let tests: String = (workload.trainable().iter())
        .map(|range| format!("found |= at - {}u < {}u;\n", range.start, range.len()))
        .collect();
    format!("fn {name}(at: u32) -> bool {{ var found = false; {tests} return found; }}\n")
}

/// Steps the `rows` weights that start at weight `list` of the model.
pub(crate) fn given_gradient(workload: &Workload) -> Kernel {
    Kernel::new("step", wgsl!("optimize"))
        .code(&trainable_test("is_trainable_in_model", workload))
        .code(
            "fn is_trainable(at: u32) -> bool {
                return at < job.rows && is_trainable_in_model(job.list + at);
            }",
        )
        .late_arguments(&["gradient", "norm", "state", "second_state"])
        .groups(|len| len.div_ceil(THREADS))
}
