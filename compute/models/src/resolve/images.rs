//! Convolutions and pooling. A signal, `[channels, length]`, is an image of one row.

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};

use super::{ACTIVATIONS_MAX, Resolved, Resolver, Value, part_of};
use crate::{ConvolutionSpec, Initialization, PoolSpec, Primitive, Sides, Window, elements};

/// What a convolution has of the model.
pub(super) struct Filters {
    pub channels: usize,
    pub groups: usize,
    pub weight: Range<usize>,
    pub bias: Option<Range<usize>>,
}

impl Resolver {
    pub(super) fn convolution(
        &mut self,
        name: &str,
        x: &Value,
        spec: &ConvolutionSpec,
    ) -> Resolved {
        let (channels, groups) = (spec.channels as usize, spec.groups as usize);
        let window = window(x, spec.kernel, spec.stride, spec.padding, spec.dilation)?;
        let kernel = &window.size[usize::from(x.shape.len() == 2)..];
        let shape = [&[channels, x.shape[0] / groups.max(1)], kernel].concat();
        let start = Initialization::for_fan_in(elements(&shape[1..]));
        let weight = self.tensor(format!("{name}.weight"), &shape, start);
        let bias = spec.bias.then(|| self.tensor(format!("{name}.bias"), &[channels], start));
        self.on_image(x, |this, x| {
            this.convolve(x, window, Filters { channels, groups, weight, bias })
        })
    }

    pub(super) fn convolve(
        &mut self,
        x: &Value,
        window: Window,
        Filters { channels, groups, weight, bias }: Filters,
    ) -> Resolved {
        let ([height, width], inputs) = (self.slide(x, window)?, x.shape[0]);
        if !inputs.is_multiple_of(groups) || !channels.is_multiple_of(groups) || channels == 0 {
            return Err(diagnostic!(
                "{inputs} and {channels} channels do not both split into {groups} equal groups";
                "make them multiples of the `groups`"
            ));
        }
        self.count_product(&[weight.len(), height, width]);
        let is_depthwise = groups > 1 && groups == inputs;
        if groups == 1 || is_depthwise {
            let x = if is_depthwise {
                self.with_channels_repeated(x, channels / inputs)?
            } else {
                x.clone()
            };
            let convolution = Primitive::Convolution { window, is_depthwise, weight, bias };
            return self.node(convolution, &[&x], &[channels, height, width]);
        }
        let of_group = |group| {
            let x = self.slice(x, 0, part_of(&(0..inputs), group, groups))?;
            let (weight, bias) = (
                part_of(&weight, group, groups),
                bias.as_ref().map(|it| part_of(it, group, groups)),
            );
            let convolution = Primitive::Convolution { window, is_depthwise, weight, bias };
            self.node(convolution, &[&x], &[channels / groups, height, width])
        };
        let outputs = (0..groups).map(of_group).collect::<Result<Vec<_>, _>>()?;
        self.join(&outputs, 0)
    }

    pub(super) fn pool(
        &mut self,
        x: &Value,
        spec: &PoolSpec,
        kind: fn(Window) -> Primitive,
    ) -> Resolved {
        let window =
            window(x, spec.kernel, spec.stride.unwrap_or(spec.kernel), spec.padding, Sides::ONE)?;
        self.on_image(x, |this, x| this.pool_image(x, window, kind))
    }

    pub(super) fn global_pool(&mut self, x: &Value, kind: fn(Window) -> Primitive) -> Resolved {
        self.on_image(x, |this, x| {
            this.pool_image(x, Window::plain([x.shape[1], x.shape[2]]), kind)
        })
    }

    pub(super) fn pool_image(
        &mut self,
        x: &Value,
        window: Window,
        kind: fn(Window) -> Primitive,
    ) -> Resolved {
        if (0..2).any(|axis| window.padding[axis] > window.size[axis] / 2) {
            return Err(diagnostic!("its `padding` is over half its `kernel`"; "use less"));
        }
        let [height, width] = self.slide(x, window)?;
        self.node(kind(window), &[x], &[x.shape[0], height, width])
    }

    fn on_image(
        &mut self,
        x: &Value,
        layer: impl FnOnce(&mut Self, &Value) -> Resolved,
    ) -> Resolved {
        match x.shape[..] {
            [_, _, _] => layer(self, x),
            [channels, length] => {
                let image = self.reshape(x, &[channels, 1, length])?;
                let output = layer(self, &image)?;
                self.reshape(&output, &[output.shape[0], output.shape[2]])
            }
            _ => Err(diagnostic!(
                "it needs [channels, height, width] or [channels, length], but gets {:?}", x.shape;
                "put a `reshape` before it"
            )),
        }
    }

    fn with_channels_repeated(&mut self, x: &Value, count: usize) -> Resolved {
        if count == 1 {
            return Ok(x.clone());
        }
        let planes = self.reshape(x, &[x.shape[0], 1, x.shape[1] * x.shape[2]])?;
        let planes = self.repeat(&planes, 1, count)?;
        self.reshape(&planes, &[x.shape[0] * count, x.shape[1], x.shape[2]])
    }

    /// How many places the window takes, down and across.
    fn slide(&self, x: &Value, window: Window) -> Result<[usize; 2], Diagnostic> {
        let (input, Window { size, stride, padding, dilation }) = (&x.shape, window);
        let padded = [0, 1].map(|axis| input[axis + 1] + 2 * padding[axis]);
        if [size, stride, dilation].as_flattened().contains(&0) {
            return Err(diagnostic!("`kernel`, `stride` and `dilation` must be at least 1"));
        }
        if elements(&[input[0], padded[0], padded[1]]) > ACTIVATIONS_MAX {
            let most = padding[0].max(padding[1]);
            return Err(diagnostic!("a padding of {most} makes its input too large"; "use less"));
        }
        let span = window.span();
        if padded[0] < span[0] || padded[1] < span[1] {
            let remedy = match self.preset {
                Some(_) => {
                    "these images are too small for this model, so use `mlp` or your own `layers`"
                }
                None => "use a smaller `kernel`, or pool less and pad more on the way here",
            };
            return Err(diagnostic!(
                "its {}×{} window does not fit its input of {input:?}", span[0], span[1]; "{remedy}"
            ));
        }
        Ok([0, 1].map(|axis| (padded[axis] - span[axis]) / stride[axis] + 1))
    }
}

fn window(
    x: &Value,
    size: Sides,
    stride: Sides,
    padding: Sides,
    dilation: Sides,
) -> Result<Window, Diagnostic> {
    let sides = |given, across_a_signal| match (given, x.shape.len() == 2) {
        (Sides::Both(side), true) => Ok([across_a_signal, side as usize]),
        (Sides::Both(side), false) => Ok([side as usize; 2]),
        (Sides::Each(sides), false) => Ok(sides.map(|side| side as usize)),
        (Sides::Each(_), true) => Err(diagnostic!(
            "it gets {:?}, which is [channels, length]", x.shape;
            "give it single numbers, or put a `reshape` before it"
        )),
    };
    Ok(Window {
        size: sides(size, 1)?,
        stride: sides(stride, 1)?,
        padding: sides(padding, 0)?,
        dilation: sides(dilation, 1)?,
    })
}
