//! Finds a module's tensors: their names and shapes, which ones train, and how each starts.

use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::tensor::{DType, Distribution, Tensor};
use diagnostic::{Diagnostic, diagnostic};
use models::{Initialization, Tensor as Entry};

use super::CustomModel;
use super::generator::{Generator, elements};

/// Numbers a module's parameters in the order in which they are first met. Ids are random, but they
/// do tell a parameter that two layers share from two parameters.
#[derive(Default)]
pub(super) struct Positions(Vec<ParamId>);

impl Positions {
    /// The parameter's number, and whether it is new.
    pub fn of(&mut self, id: ParamId) -> (usize, bool) {
        let known = self.0.iter().position(|&it| it == id);
        if known.is_none() {
            self.0.push(id);
        }
        (known.unwrap_or(self.0.len() - 1), known.is_none())
    }
}

/// What [`for_each`] shows of a parameter.
pub(super) struct Found<'a> {
    /// Each field on the way to it, with the type that has the field.
    path: &'a [(String, String)],
    shape: Vec<usize>,
    /// Its elements. Calling this initializes a lazy parameter.
    pub flat: &'a dyn Fn() -> Tensor<1>,
    has_gradient: &'a dyn Fn() -> bool,
}

/// Calls `action` once for each distinct parameter and running statistic, in layout order.
pub(super) fn for_each(module: &impl Module, mut action: impl FnMut(usize, Found)) {
    module.visit(&mut Walk {
        path: Vec::new(),
        positions: Positions::default(),
        action: &mut action,
    });
}

struct Walk<'a> {
    path: Vec<(String, String)>,
    positions: Positions,
    action: &'a mut dyn FnMut(usize, Found),
}

impl ModuleVisitor for Walk<'_> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.path.push((name.into(), container.into()));
    }

    fn exit_module(&mut self, _name: &str, _container: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let (position, true) = self.positions.of(param.id) else { return };
        let found = Found {
            path: &self.path,
            shape: param.lazy_shape().to_vec(),
            flat: &|| param.val().flatten(0, -1),
            has_gradient: &|| param.val().is_require_grad(),
        };
        (self.action)(position, found);
    }
}

/// Names and shapes as the matching PyTorch module has them. [`examine`] fills in the rest.
pub(super) fn list(module: &impl Module) -> Result<Vec<Entry>, Diagnostic> {
    let mut entries = Vec::new();
    for_each(module, |_, Found { path, mut shape, .. }| {
        let mut fields: Vec<&str> = path.iter().map(|(field, _)| field.as_str()).collect();
        let owner = path.last().map_or("", |(_, container)| container.as_str());
        match fields.last_mut().filter(|_| owner.ends_with("Norm")) {
            Some(field @ &mut "gamma") => *field = "weight",
            Some(field @ &mut "beta") => *field = "bias",
            _ => {}
        }
        let transposed = owner == "Struct:Linear" && shape.len() == 2;
        if transposed {
            shape.reverse();
        }
        let entry = Entry::new(fields.join("."), &shape, Initialization::Constant(0.0));
        entries.push(Entry { transposed, ..entry });
    });
    match entries.iter().find(|entry| entry.shape.contains(&0)) {
        Some(Entry { name, shape, .. }) => {
            Err(diagnostic!("`{name}` has shape {shape:?}"; "make every size at least 1"))
        }
        None => Ok(entries),
    }
}

/// Lists the tensors of two builds of one module, with how each starts and whether it trains.
pub(super) fn examine<M: CustomModel>(
    modules: &[M; 2],
    generator: &Generator,
) -> Result<Vec<Entry>, Diagnostic> {
    let lazy = list(&modules[0])?;
    if list(&modules[1])? != lazy {
        return Err("`build` makes other tensors each time; let only its arguments decide".into());
    }
    let mut starts = vec![Vec::new(); lazy.len()];
    for (seed, module) in (0..).zip(modules) {
        for_each(module, |position, found| {
            starts[position].push(generator.seeded(seed, found.flat));
        });
    }
    // Again, since initializing may transpose a parameter.
    let mut entries = list(&modules[0])?;
    for (entry, starts) in entries.iter_mut().zip(starts) {
        let name = &entry.name;
        if starts[0].dtype() != DType::F32 {
            return Err(diagnostic!("`{name}` holds {:?} numbers", starts[0].dtype(); "use f32"));
        }
        let chosen = modules[0].initialization(name);
        entry.initialization =
            chosen.or_else(|| recognize(starts, generator)).ok_or_else(|| {
                diagnostic!(
                    "the start of `{name}` cannot be drawn reproducibly. Make it with a constant, \
                 Kaiming or Xavier `Initializer`, or a uniform or normal one around zero, and do \
                 not read it in `build`; or name its start in `CustomModel::initialization`"
                )
            })?;
        if let Initialization::Constant(number)
        | Initialization::Uniform(number)
        | Initialization::Normal(number) = entry.initialization
            && !number.is_finite()
        {
            return Err(diagnostic!("`{name}` starts from {number}"; "give a finite number"));
        }
    }
    // What the module itself excludes from gradients travels like a running statistic.
    for_each(&modules[0].clone().train(), |position, found| {
        entries[position].statistic = !(found.has_gradient)();
    });
    if entries.iter().all(|entry| entry.statistic) {
        return Err("none of its tensors takes a gradient, so nothing would train".into());
    }
    Ok(entries)
}

/// burn hides a parameter's initializer in a closure. But under a known seed, a uniform or normal
/// one gives a multiple of the plain draws of that seed, and the factor is its bound or deviation.
fn recognize(starts: Vec<Tensor<1>>, generator: &Generator) -> Option<Initialization> {
    let len = starts[0].dims()[0];
    let values: Vec<f32> = starts.into_iter().flat_map(|start| sorted(elements(start))).collect();
    if values.iter().all(|&value| value == values[0]) {
        return Some(Initialization::Constant(values[0]));
    }
    let factor = |distribution| {
        let plain = [0, 1].map(|seed| sorted(generator.draws(seed, len, distribution))).concat();
        let pairs = || values.iter().zip(&plain).map(|(&a, &b)| (f64::from(a), f64::from(b)));
        let factor = pairs().map(|(value, plain)| value * plain).sum::<f64>()
            / pairs().map(|(_, plain)| plain * plain).sum::<f64>();
        let fits = pairs().all(|(value, plain)| (value - factor * plain).abs() <= 1e-5 * factor);
        // Rounded, so that the noise of the fit, and with it burn's generator, leaves no trace.
        format!("{factor:.3e}").parse().ok().filter(|_| fits)
    };
    let uniform = factor(Distribution::Uniform(-1.0, 1.0)).map(Initialization::Uniform);
    uniform.or_else(|| factor(Distribution::Normal(0.0, 1.0)).map(Initialization::Normal))
}

/// Some layers transpose their weights after drawing them.
fn sorted(mut values: Vec<f32>) -> Vec<f32> {
    values.sort_unstable_by(f32::total_cmp);
    values
}
