//! A model fitted to a data set.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use diagnostic::{Diagnostic, diagnostic};

use crate::graph_file::Description;
use crate::resolve::{ACTIVATIONS_MAX, Resolver, Value, WEIGHTS_MAX};
use crate::{
    Graph, Layer, LayerSpec, Layout, ModelFile, ModelSpec, Node, Outputs, Primitive, Tensor,
    elements, presets,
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
    file: Option<Arc<ModelFile>>,
}

impl Network {
    /// Fits `spec` to samples of this shape and to this many labels or values.
    ///
    /// A [`ModelSpec::Module`] is refused: whoever holds the module calls [`Network::custom`].
    pub fn new(
        spec: &ModelSpec,
        shape: &[usize],
        outputs: impl Into<Outputs>,
    ) -> Result<Self, Diagnostic> {
        let outputs = outputs.into();
        check_data(shape, outputs.count())?;
        let (preset, specs) = presets::layer_list(spec, shape, outputs)?;
        let flat = preset.is_some()
            || matches!(specs.first(), Some(LayerSpec::Dense(_) | LayerSpec::Embedding { .. }));
        let input = if flat { vec![elements(shape)] } else { shape.to_vec() };

        let mut resolver = Resolver::new(outputs, preset);
        let (sample, mut layers) = (Value { id: 0, shape: input.clone() }, Vec::new());
        resolver.sequence(&specs, sample, ["model.layers", ""], &mut layers)?;
        let Resolver { graph, layout, forward_flops, .. } = resolver;
        let listed = layers.len();
        let layers = Layer::with_ties_joined(layers, &graph);
        let Some(last) = layers.last().filter(|_| !layout.is_empty()) else {
            return Err(diagnostic!(
                "model.layers" => "no layer has weights"; "end with {{\"kind\": \"dense\"}}"
            ));
        };
        if !outputs.allow(&last.output, false) {
            let before = match (outputs.steps, last.output.len()) {
                (Some(_), _) => "layers that keep the steps, as `char_lstm` has, and ",
                (None, 1) => "",
                (None, _) => "{\"kind\": \"flatten\"} and ",
            };
            return Err(diagnostic!(
                "{}: the model ends with {:?}, but the data set needs {outputs}",
                graph.nodes()[last.nodes.end - 1].place, last.output;
                "end with {before}{{\"kind\": \"dense\"}}, which without `units` takes that size"
            )
            .about(format!("model.layers[{}]", listed - 1)));
        }
        let outputs = elements(&last.output);
        Ok(Self { input, outputs, layers, graph, layout, forward_flops, module: None, file: None })
    }

    /// Fits the model that a file describes.
    pub fn described(
        file: Arc<ModelFile>,
        shape: &[usize],
        wanted: Outputs,
    ) -> Result<Self, Diagnostic> {
        check_data(shape, wanted.count())?;
        let (description, mut resolver) =
            (Description::read(&file.text)?, Resolver::new(wanted, None));
        let (input, layout) = (description.input.clone(), description.layout()?);
        if elements(&input) != elements(shape) {
            return Err(
                diagnostic!("it takes samples of shape {input:?}, but the data set's are {shape:?}"; "save it for those"),
            );
        }
        if layout.base_len() != file.base.len() {
            return Err(diagnostic!("its frozen base is malformed"));
        }
        let (outputs, layers, forward_flops, module) = match &description.module {
            Some(module) => (module.outputs, Vec::new(), module.flops, Some("PyTorch".to_owned())),
            None => {
                let steps = resolver.described(&description, &layout)?;
                let outputs = elements(&steps[steps.len() - 1].output);
                (
                    outputs,
                    Layer::cut_where_possible(steps, &resolver.graph, &layout),
                    resolver.forward_flops,
                    None,
                )
            }
        };
        wanted.check(outputs).and_then(|()| check_data(shape, outputs))?;
        let (graph, file) = (resolver.graph, Some(file));
        Ok(Self { input, outputs, layers, graph, layout, forward_flops, module, file })
    }

    /// What [`Network::described`] made it from.
    pub fn file(&self) -> Option<&Arc<ModelFile>> {
        self.file.as_ref()
    }

    /// The weights of [`Layout::base`].
    pub fn base(&self) -> &[f32] {
        self.file.as_ref().map_or(&[], |file| &file.base)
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
        let placed =
            |problem: Diagnostic| problem.at_key(format!("model (module `{name}`)")).about("model");
        let layout = Layout::checked(tensors).map_err(placed)?;
        if !(1..=WEIGHTS_MAX).contains(&layout.len()) {
            return Err(placed(
                diagnostic!("it has {} weights", layout.len(); "use 1 to {WEIGHTS_MAX}"),
            ));
        }
        let (input, module) = (shape.to_vec(), Some(name.to_owned()));
        let (layers, graph) = Default::default();
        Ok(Self { input, outputs, layers, graph, layout, forward_flops, module, file: None })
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

    /// The node that gives a layer's output.
    pub fn last_node(&self, layer: &Layer) -> &Node {
        &self.graph.nodes()[layer.nodes.end - 1]
    }

    /// What a layer computes, if that is one node with all its weights, as in a scenario, and not on a sequence.
    pub fn plain(&self, layer: &Layer) -> Option<&Primitive> {
        let primitive = &self.last_node(layer).primitive;
        let is_plain = match primitive {
            Primitive::Dense { is_transposed, .. } => *is_transposed && layer.input.len() == 1,
            _ => layer.input.len() != 2,
        };
        let own: usize = primitive.tensors().iter().map(|it| it.len()).sum();
        (is_plain && layer.nodes.len() == 1 && own == layer.weights.len() && self.base().is_empty())
            .then_some(primitive)
    }

    /// The fewest tokens that any embedding knows, if there is one.
    pub fn vocabulary(&self) -> Option<usize> {
        let known = self.graph.nodes().iter().filter_map(|node| match &node.primitive {
            Primitive::Embedding { weight } => Some(weight.len() / node.output[1]),
            _ => None,
        });
        known.min()
    }

    /// Whether this layer or a later one has an embedding.
    pub fn takes_tokens_from(&self, layer: usize) -> bool {
        let nodes = &self.graph.nodes()[self.layers[layer].nodes.start..];
        nodes.iter().any(|node| matches!(node.primitive, Primitive::Embedding { .. }))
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
            let of_inner: usize = layer.inner.iter().map(|inner| inner.weights.len()).sum();
            let weights = layer.weights.len() - of_inner;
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
