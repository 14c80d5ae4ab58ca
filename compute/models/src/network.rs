//! A model fitted to a data set.

use std::fmt;
use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};

use crate::resolve::{ACTIVATIONS_MAX, Resolver, WEIGHTS_MAX};
use crate::{
    Activation, Graph, Layer, LayerSpec, Layout, ModelSpec, Node, Tensor, elements, presets,
};

/// A model's layers, their graph, and the layout of its weights. It displays as a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    input: Vec<usize>,
    outputs: usize,
    layers: Vec<Layer>,
    graph: Graph,
    layout: Layout,
    forward_flops: u64,
    module: Option<String>,
}

impl Network {
    /// Fits `spec` to samples of this shape and to this many labels or values.
    ///
    /// A [`ModelSpec::Module`] is refused: whoever holds the module calls [`Network::custom`].
    pub fn new(spec: &ModelSpec, shape: &[usize], outputs: usize) -> Result<Self, Diagnostic> {
        check_data(shape, outputs)?;
        let (preset, specs) = layer_list(spec, shape)?;
        let flat = preset.is_some() || matches!(specs.first(), Some(LayerSpec::Dense { .. }));
        let input = if flat { vec![elements(shape)] } else { shape.to_vec() };

        let mut resolver = Resolver::new(outputs, preset);
        let layers = resolver.sequence(&specs, &input, "model.layers", "")?;
        let Resolver { graph, layout, forward_flops, .. } = resolver;
        let Some(last) = layers.last().filter(|_| !layout.is_empty()) else {
            return Err(diagnostic!(
                "model.layers" => "no layer has weights"; "end with {{\"kind\": \"dense\"}}"
            ));
        };
        if last.output != [outputs] {
            let flatten = if last.output.len() > 1 { "{\"kind\": \"flatten\"} and " } else { "" };
            return Err(diagnostic!(
                "{}: the model ends with {:?}, but the data set needs {outputs} outputs",
                graph.nodes()[last.nodes.end - 1].place, last.output;
                "end with {flatten}{{\"kind\": \"dense\"}}, which without `units` takes that size"
            )
            .about(format!("model.layers[{}]", layers.len() - 1)));
        }
        Ok(Self { input, outputs, layers, graph, layout, forward_flops, module: None })
    }

    /// Describes the user's module `name`, of which only the tensors and the cost are known.
    pub fn custom(
        name: &str,
        tensors: Vec<Tensor>,
        shape: &[usize],
        outputs: usize,
        forward_flops: u64,
    ) -> Result<Self, Diagnostic> {
        check_data(shape, outputs)?;
        let refuse = |problem: String| {
            Err(Diagnostic::from(problem).at_key(format!("model (module `{name}`)")).about("model"))
        };
        let mut names: Vec<&str> = tensors.iter().map(|tensor| &*tensor.name).collect();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return refuse(format!("two tensors are called `{}`; rename one", pair[0]));
        }
        if let Some(odd) = tensors.iter().find(|it| it.transposed && it.shape.len() != 2) {
            return refuse(format!("`{}` is no matrix, so it cannot be transposed", odd.name));
        }
        let layout = Layout::from(tensors);
        if !(1..=WEIGHTS_MAX).contains(&layout.len()) {
            return refuse(format!("it has {} weights; use 1 to {WEIGHTS_MAX}", layout.len()));
        }
        let (input, module) = (shape.to_vec(), Some(name.to_owned()));
        let (layers, graph) = Default::default();
        Ok(Self { input, outputs, layers, graph, layout, forward_flops, module })
    }

    /// The shape in which the first layer takes a sample.
    pub fn input(&self) -> &[usize] {
        &self.input
    }

    /// The number of outputs for one sample.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The layers in order; none for a user's module.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// What it computes; nothing for a user's module.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// What some of its layers compute, at least one. Tensors keep their places in the whole model.
    pub fn graph_of(&self, layers: Range<usize>) -> Graph {
        self.graph
            .part(self.layers[layers.start].nodes.start..self.layers[layers.end - 1].nodes.end)
    }

    /// The node that gives a layer's output. Most layers have no other.
    pub fn last_node(&self, layer: &Layer) -> &Node {
        &self.graph.nodes()[layer.nodes.end - 1]
    }

    /// The name of the user's module, if this is one.
    pub fn module(&self) -> Option<&str> {
        self.module.as_deref()
    }

    /// The named tensors in the flat vector.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The number of weights, running statistics included.
    #[expect(clippy::len_without_is_empty, reason = "a network always has weights")]
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Floating-point operations to predict one sample: two for each multiply-add with a weight.
    pub fn forward_flops(&self) -> u64 {
        self.forward_flops
    }

    fn add_rows(&self, layers: &[Layer], rows: &mut Vec<[String; 4]>) {
        for layer in layers {
            let own = |tensor: &Tensor| {
                tensor.name.rsplit_once('.').is_some_and(|(owner, _)| owner == layer.name)
            };
            let tensors = self.layout.tensors().filter(|(tensor, _)| own(tensor));
            let weights: usize = tensors.map(|(_, place)| place.len()).sum();
            let weights = if weights == 0 { String::new() } else { weights.to_string() };
            rows.push([
                layer.name.clone(),
                layer.label.clone(),
                format_shape(&layer.output),
                weights,
            ]);
            self.add_rows(&layer.inner, rows);
        }
    }
}

fn check_data(shape: &[usize], outputs: usize) -> Result<(), Diagnostic> {
    let sizes = 1..=ACTIVATIONS_MAX;
    if shape.is_empty() || !sizes.contains(&elements(shape)) || !sizes.contains(&outputs) {
        return Err(diagnostic!(
            "model" => "the data set has samples of shape {shape:?} and {outputs} outputs; a model \
             needs from 1 to {ACTIVATIONS_MAX} features, and as many outputs"
        ));
    }
    Ok(())
}

/// The preset's name, if `spec` is one, and the layers that it stands for.
fn layer_list(
    spec: &ModelSpec,
    shape: &[usize],
) -> Result<(Option<&'static str>, Vec<LayerSpec>), Diagnostic> {
    let on_images = |preset, layers: Vec<LayerSpec>| match presets::unflatten(shape) {
        Some(unflatten) => Ok((Some(preset), [vec![unflatten], layers].concat())),
        None => Err(diagnostic!(
            "model ({preset}): it needs images, but samples have shape {shape:?}";
            "use `mlp`, or `layers` that start with a `reshape`"
        )
        .about("model")),
    };
    match *spec {
        ModelSpec::Linear {} => Ok((Some("linear"), presets::mlp(&[], Activation::Relu, 0.0))),
        ModelSpec::Mlp { ref hidden, activation, dropout } => {
            Ok((Some("mlp"), presets::mlp(hidden, activation, dropout)))
        }
        ModelSpec::Lenet {} => on_images("lenet", presets::lenet()),
        ModelSpec::FedavgCnn {} => on_images("fedavg_cnn", presets::fedavg_cnn()),
        ModelSpec::SwarmCnn {} => on_images("swarm_cnn", presets::swarm_cnn()),
        ModelSpec::Resnet { blocks: blocks @ 1..=18, channels, normalization } => {
            on_images("resnet", presets::resnet(blocks, channels, normalization))
        }
        ModelSpec::Resnet { .. } => Err(diagnostic!("model.blocks" => "give from 1 to 18")),
        ModelSpec::Layers { ref layers } => Ok((None, layers.clone())),
        ModelSpec::Module { ref name, .. } => Err(diagnostic!(
            "model.name" => "no module `{name}` is registered"; "run the program that registers it"
        )),
    }
}

fn format_shape(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×")
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![
            ["layer", "kind", "shape", "weights"].map(String::from),
            [String::new(), "input".into(), format_shape(&self.input), String::new()],
        ];
        self.add_rows(&self.layers, &mut rows);
        if self.module.is_some() {
            rows.extend(self.layout.tensors().map(|(tensor, place)| {
                [
                    tensor.name.clone(),
                    "tensor".into(),
                    format_shape(&tensor.shape),
                    place.len().to_string(),
                ]
            }));
        }
        let [names, kinds, shapes, counts] = [0, 1, 2, 3]
            .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        for [name, kind, shape, weights] in &rows {
            let line = format!("{name:names$}  {kind:kinds$}  {shape:shapes$}  {weights:>counts$}");
            writeln!(f, "{}", line.trim_end())?;
        }
        write!(f, "{} weights, {} operations to predict a sample", self.len(), self.forward_flops)
    }
}
