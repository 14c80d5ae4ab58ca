//! Turns arrays of samples and of targets into a data set.

use input_files::InputError;
use models::data::{Features, Goal, NO_TARGET, Targets};

use super::array::Array;
use crate::log::Log;
use crate::names::Names;
use crate::split::Unsplit;
use crate::targets::{RawTargets, no_tokens, take_last};
use crate::{DataError, Task};

/// PyTorch's `ignore_index`.
const IGNORED: f64 = -100.0;
/// A sample's numbers are `f32`, which has every whole number up to this.
const VOCABULARY_MAX: f64 = (1 << 24) as f64;

/// One split's arrays.
pub(super) struct Pair {
    pub features: Array,
    pub targets: Array,
}

pub(super) struct Pairs {
    pub train: Pair,
    pub validation: Option<Pair>,
    pub test: Option<Pair>,
}

impl Pair {
    /// Checks that the two arrays belong together, and are laid out like those of `train`.
    pub fn check_against(&self, train: &Self) -> Result<(), InputError> {
        let (samples, targets) = (self.features.samples(), self.targets.samples());
        if samples != targets {
            let file = self.features.source.file.display();
            let problem =
                format!("there are {targets} targets for the {samples} samples of {file}");
            return Err(self.targets.source.error(problem, "check that the two belong together"));
        }
        let remedy = "save every split in the same way";
        let (shape, usual) = (&self.features.shape[1..], &train.features.shape[1..]);
        if shape != usual {
            let problem = format!("a sample has shape {shape:?}, and a training sample {usual:?}");
            return Err(self.features.source.error(problem, remedy));
        }
        let form = |targets: &Array| (targets.width(), targets.is_text());
        if form(&self.targets) != form(&train.targets) {
            let problem = "the targets differ in width or type from the training targets";
            return Err(self.targets.source.error(problem, remedy));
        }
        Ok(())
    }
}

impl Pairs {
    fn all(&self) -> impl Iterator<Item = &Pair> {
        [Some(&self.train), self.validation.as_ref(), self.test.as_ref()].into_iter().flatten()
    }

    pub fn interpret(
        self,
        task: Option<Task>,
        pixels: Option<bool>,
        channels_last: Option<bool>,
        log: &mut Log,
    ) -> Result<Unsplit, DataError> {
        for pair in self.all() {
            pair.check_against(&self.train)?;
            log.files
                .extend([&pair.features, &pair.targets].map(|array| array.source.file.clone()));
        }
        let are_tokens = task == Some(Task::Tokens);
        let (goal, mut targets) =
            if are_tokens { self.tokens()? } else { self.raw_targets()?.interpret(task, log)? };
        let are_pixels = self.are_pixels(pixels.or(are_tokens.then_some(false)), log)?;
        let channels_last = self.are_channels_last(channels_last, log)?;
        let shape = match self.train.features.shape[1..] {
            [] => vec![1],
            [height, width] if are_pixels => vec![1, height, width],
            [height, width, channels] if channels_last => vec![channels, height, width],
            ref shape => shape.to_vec(),
        };

        let mut convert_last = |Pair { features: mut array, .. }| {
            if channels_last {
                array.transpose(&[0, 3, 1, 2]);
            }
            let count = array.samples();
            let features = match are_pixels {
                true => Features::Bytes(array.data),
                false => Features::Floats(array.numbers(|number| number as f32)?),
            };
            Ok::<_, InputError>(take_last(&mut targets, count, features, &goal))
        };
        let test = self.test.map(&mut convert_last).transpose()?;
        let validation = self.validation.map(&mut convert_last).transpose()?;
        let train = convert_last(self.train)?;
        Ok(Unsplit { shape, goal, train, validation, test })
    }

    /// The vocabulary also covers the samples' own numbers, where those are tokens too.
    fn tokens(&self) -> Result<(Goal, Targets), DataError> {
        let (&[_, steps], false) = (&self.train.targets.shape[..], self.train.targets.is_text())
        else {
            return Err(no_tokens());
        };
        let is_token = |it: f64| it.fract() == 0.0 && (0.0..VOCABULARY_MAX).contains(&it);
        let (mut tokens, mut highest) = (Vec::new(), 1.0_f64);
        for Pair { features, targets } in self.all() {
            for (at, number) in targets.numbers(|number| number)?.into_iter().enumerate() {
                if !is_token(number) && number != IGNORED {
                    let problem = format!("sample {} has the target {number}", at / steps);
                    let remedy = "give whole numbers from 0 to below 2^24, and -100 at a step that does not count";
                    return Err(targets.source.error(problem, remedy).into());
                }
                tokens.push(if number == IGNORED { NO_TARGET } else { number as u32 });
                highest = highest.max(number);
            }
            if features.shape == targets.shape {
                highest = features
                    .numbers(|number| number)?
                    .into_iter()
                    .filter(|&it| is_token(it))
                    .fold(highest, f64::max);
            }
        }
        Ok((Goal::Tokens { steps, vocabulary: highest as usize + 1 }, Targets::Labels(tokens)))
    }

    fn raw_targets(&self) -> Result<RawTargets, InputError> {
        let (arrays, width) = (self.all().map(|pair| &pair.targets), self.train.targets.width());
        if self.train.targets.is_text() && width == 1 {
            let mut names = Names::default();
            let codes = arrays.flat_map(Array::texts).map(|text| names.code(&text)).collect();
            return Ok(RawTargets::Text { codes, names });
        }
        let parts: Result<Vec<_>, _> = arrays.map(|array| array.numbers(|number| number)).collect();
        Ok(RawTargets::Numbers { values: parts?.concat(), width })
    }

    fn are_pixels(&self, given: Option<bool>, log: &mut Log) -> Result<bool, DataError> {
        let array = &self.train.features;
        let are_pixels = given.unwrap_or_else(|| {
            let least = if array.shape.len() > 2 { 2 } else { 255 };
            array.is_bytes() && array.data.iter().any(|&byte| byte >= least)
        });
        if are_pixels && let Some(pair) = self.all().find(|pair| !pair.features.is_bytes()) {
            let problem = "the values are not unsigned bytes, as pixels must be in every split";
            return Err(pair
                .features
                .source
                .error(problem, "convert them, or set data.pixels to false")
                .into());
        }
        if given.is_none() && array.is_bytes() {
            let reading = if are_pixels { "pixels, divided by 255" } else { "plain numbers" };
            log.notes.push(format!("read the bytes as {reading}; data.pixels overrules this"));
        }
        Ok(are_pixels)
    }

    fn are_channels_last(&self, given: Option<bool>, log: &mut Log) -> Result<bool, DataError> {
        match (given, &self.train.features.shape[1..]) {
            (Some(given), [_, _, _]) => Ok(given),
            (Some(true), shape) => {
                let problem =
                    format!("samples of shape {shape:?} have no channels; remove this key");
                Err(DataError::setting("data.channels_last", problem))
            }
            (None, [(5..), _, ..=4]) => {
                log.notes.push("read images as [height, width, channels]".to_owned());
                Ok(true)
            }
            _ => Ok(false),
        }
    }
}
