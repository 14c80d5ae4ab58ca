//! One suite that every backend passes: each job, layer, loss, metric and optimizer.
//!
//! Each model case is checked against values computed by PyTorch, against the `native` backend,
//! and against itself: the same bits again, on other threads and in
//! any batch. The cases are listed in `pytorch/cases.py`; `pytorch/generate.py` turns them into
//! `fixtures/`, with its own copy of the random streams, so that those are pinned too.
//!
//! ```no_run
//! # use std::sync::Arc;
//! # use jobs::Backend;
//! # fn my_backend(_: Arc<native::Workload>) -> Result<Arc<dyn Backend>, String> { unreachable!() }
//! let report = backend_conformance::run(my_backend);
//! assert_eq!(report.declined, []);
//! ```

mod aggregation;
mod chain;
mod clipping;
mod compare;
mod edges;
mod fixtures;
mod passages;
mod purity;
mod random_graphs;
mod terms;
mod vectors;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use diagnostic::Diagnostic;
use jobs::Backend;
use native::{NativeBackend, Workload};

pub use chain::sgd;
use fixtures::{Case, Fixtures};
pub use random_graphs::{assert_agrees_on_random_graphs, outcomes, random_graph};

/// What went wrong in a check, naming the job and the tensor.
type Checked<T = ()> = Result<T, Diagnostic>;
type Check = fn(&Subject) -> Checked;

/// The checks that are not about one model. They run on [`PLAIN_CASE`]'s.
const GENERAL_CHECKS: [(&str, Check); 15] = [
    ("vectors/sources", vectors::sources),
    ("vectors/arithmetic", vectors::arithmetic),
    ("vectors/long", vectors::long),
    ("vectors/choice", vectors::choice),
    ("vectors/element_wise", vectors::element_wise),
    ("vectors/slicing", vectors::slicing),
    ("vectors/compression", vectors::compression),
    ("aggregation/distances_and_mixes", aggregation::distances_and_mixes),
    ("aggregation/shares", aggregation::shares),
    ("aggregation/ranks", aggregation::ranks),
    ("edges/no_samples", edges::no_samples),
    ("edges/wrong_inputs", edges::wrong_inputs),
    ("edges/non_finite_is_reported", edges::non_finite_is_reported),
    ("edges/non_finite_is_passed_on", edges::non_finite_is_passed_on),
    ("edges/divergence_stays_in_its_job", edges::divergence_stays_in_its_job),
];
/// More checks, each with the case whose model it runs on.
const TERM_CHECKS: [(&str, &str, Check); 14] = [
    ("terms/anchor_and_correction", PLAIN_CASE, terms::anchor_and_correction),
    ("terms/frozen", "frozen/middle", terms::anchor_and_correction),
    ("terms/soft_values", PLAIN_CASE, terms::soft_targets),
    ("terms/soft_labels", "activation/tanh", terms::soft_targets),
    ("terms/given_gradient", "frozen/middle", terms::given_gradient),
    ("terms/unfrozen", "frozen/middle", terms::unfrozen),
    ("terms/tuned", "activation/tanh", terms::tuned),
    ("clipping/dense", "activation/tanh", clipping::against_single_samples),
    ("clipping/values", PLAIN_CASE, clipping::against_single_samples),
    ("clipping/frozen", "frozen/middle", clipping::against_single_samples),
    ("clipping/strided", "convolution/strided", clipping::against_single_samples),
    ("clipping/padded", "convolution/padded", clipping::against_single_samples),
    ("clipping/normalised", "layer_norm/flat", clipping::against_single_samples),
    ("clipping/residual", "residual/identity", clipping::against_single_samples),
];
const PLAIN_CASE: &str = "loss/mse_on_values";

/// A backend made for one case.
struct Subject<'a> {
    backend: &'a dyn Backend,
    workload: &'a Arc<Workload>,
    case: &'a Case,
    fixtures: &'a Fixtures,
}

/// What a backend did with the cases, none of which failed.
#[derive(Clone, Debug, Default)]
#[must_use = "assert which cases the backend declined"]
pub struct Report {
    /// The cases that it passed.
    pub passed: Vec<String>,
    /// The cases for which its constructor gave an error, each with that error.
    pub declined: Vec<(String, String)>,
}

/// Runs every case, each on a fresh backend from `build`. An error from `build` declines the case.
///
/// # Panics
/// If any case fails, with a line for each that names the case, the job and the tensor.
pub fn run<E: Display>(build: impl Fn(Arc<Workload>) -> Result<Arc<dyn Backend>, E>) -> Report {
    run_matching("", build)
}

/// As [`run`], for the cases whose names start with `prefix`, such as `convolution/`.
///
/// # Panics
/// If any of them fails, or if there are none.
pub fn run_matching<E: Display>(
    prefix: &str,
    build: impl Fn(Arc<Workload>) -> Result<Arc<dyn Backend>, E>,
) -> Report {
    let fixtures = Fixtures::load();
    let named =
        |name| fixtures.cases().iter().find(|case| case.name == name).expect("it is listed");
    let general = GENERAL_CHECKS.map(|(name, check)| (name, PLAIN_CASE, check)).into_iter();
    let general = general.chain(TERM_CHECKS).map(|(name, case, check)| (name, named(case), check));
    let models = fixtures.cases().iter().map(|case| (&*case.name, case, check_model as Check));

    let (mut report, mut failures) = (Report::default(), Vec::new());
    for (name, case, check) in models.chain(general).filter(|it| it.0.starts_with(prefix)) {
        // Shown with `--nocapture`, for a backend that is slow or hangs.
        eprintln!("{name}");
        let workload = &Arc::new(fixtures.workload(case));
        let backend = match build(Arc::clone(workload)) {
            Ok(backend) => backend,
            Err(reason) => {
                report.declined.push((name.into(), reason.to_string()));
                continue;
            }
        };
        let subject = Subject { backend: &*backend, workload, case, fixtures: &fixtures };
        match catch_unwind(AssertUnwindSafe(|| check(&subject))) {
            Ok(Ok(())) => report.passed.push(name.into()),
            Ok(Err(problem)) => failures.push(format!("{name}: {problem}")),
            Err(_) => failures.push(format!("{name}: panicked, with the message above")),
        }
    }
    assert!(failures.is_empty(), "{} cases failed:\n{}", failures.len(), failures.join("\n"));
    assert!(report.passed.len() + report.declined.len() > 0, "no case starts with `{prefix}`");
    report
}

fn check_model(subject: &Subject) -> Checked {
    let completed = chain::run(subject, subject.backend)?;
    compare::with_pytorch(subject, &completed)?;
    compare::untrainable_weights_stay(subject, &completed)?;
    let native = NativeBackend::new(Arc::clone(subject.workload))?;
    compare::with_native(subject, &completed, &chain::run(subject, &native)?)?;
    purity::check(
        subject.backend,
        completed.into_iter().map(|done| done.task),
        subject.case.drawn,
    )?;
    passages::add_up_to_the_gradient(subject)?;
    edges::expect_first_non_finite(subject.backend, None, "training on ordinary numbers")
}
