//! The compression schemes. A slot holds the tensor, a few words of state, and what each scheme works in.

use jobs::{Compressor, Floats, JobError, Op, Task, Value};
use native::Workload;
use smallvec::smallvec;

use super::Lane;
use super::slots::Group;
use super::transfer::{Inputs, Output};
use crate::kernels::record::Record;
use crate::kernels::{Kernel, THREADS, wgsl};

/// The elements that one workgroup counts.
const SPAN: usize = 32 * THREADS;
/// See `compress.wgsl`.
const STATE_WORDS: usize = 8;

/// Which kernels a compressor runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scheme {
    TopK,
    RandomK,
    Quantize,
    Sign,
    Sketch,
    Threshold,
}

impl Scheme {
    pub fn of(compressor: Compressor) -> Self {
        match compressor {
            Compressor::TopK(_) => Self::TopK,
            Compressor::RandomK(_) => Self::RandomK,
            Compressor::Quantize { .. } => Self::Quantize,
            Compressor::Sign => Self::Sign,
            Compressor::Sketch { .. } => Self::Sketch,
            Compressor::Threshold(_) => Self::Threshold,
        }
    }

    fn kernels(self) -> Vec<Kernel> {
        let stage = |code: &str, name: &'static str, span: Option<usize>| {
            let kernel = Kernel::new(
                name,
                concat!(wgsl!("floats"), wgsl!("chacha"), wgsl!("total"), wgsl!("compress")),
            );
            let kernel =
                kernel.code(code).code(&format!("fn run(group: u32) {{ {name}(group); }}"));
            let kernel = kernel.count("SPAN", SPAN).count("STATE_WORDS", STATE_WORDS);
            kernel.groups(move |len| span.map_or(1, |span| len.div_ceil(span)))
        };
        let (each, spans) = (Some(THREADS), Some(SPAN));
        let sizes = vec![stage("", "sum_spans", spans), stage("", "sum_all", None)];
        let select = |name, span| stage(wgsl!("keep_largest"), name, span);
        let rounds = (0..4_usize).rev().flat_map(|byte| {
            [select("count_bins", spans), select("choose_bin", None)]
                .map(|kernel| kernel.argument("byte", byte))
        });
        let largest = rounds.chain([select("keep_largest", spans).argument("byte", 0)]).collect();
        match self {
            Self::TopK => largest,
            Self::RandomK => vec![stage("", "keep_masked", each)],
            Self::Sign => [sizes, vec![stage("", "keep_signs", each)]].concat(),
            Self::Threshold => [sizes, vec![stage("", "keep_above", each)]].concat(),
            Self::Quantize => [("mark_blocks", each), ("number_blocks", None), ("quantize", each)]
                .map(|(name, span)| stage(wgsl!("quantize"), name, span))
                .into(),
            Self::Sketch => {
                let sketch =
                    ["add_to_counters", "estimate"].map(|name| stage(wgsl!("sketch"), name, each));
                [sizes, sketch.into(), largest].concat()
            }
        }
    }
}

fn compressor_of(task: &Task) -> (Compressor, jobs::Draw) {
    let Op::Compress(compressor, draw) = task.op else {
        unreachable!("{:?} is no compression", task.op)
    };
    (compressor, draw)
}

/// A sketch's counters have two words each.
fn counter_words(compressor: Compressor) -> usize {
    let Compressor::Sketch { rows, columns, .. } = compressor else { return 0 };
    2 * usize::from(rows) * columns as usize
}

/// Counters are in a page of their own, and count here so that it fits too.
pub(super) fn slot_len(task: &Task) -> usize {
    let (len, (compressor, _)) = (task.inputs[0].elements(), compressor_of(task));
    let room =
        if let Compressor::RandomK(_) = compressor { len } else { THREADS * len.div_ceil(SPAN) };
    len + STATE_WORDS + room + counter_words(compressor)
}

impl Lane {
    pub(super) fn run_compression(&mut self, group: Group) -> Result<Vec<Value>, JobError> {
        let (first, _) = &group[0];
        let (len, scheme) = (first.inputs[0].elements(), Scheme::of(compressor_of(first).0));
        if !self.compressors.contains_key(&scheme) {
            let [kernels] = self.pipelines.compile([scheme.kernels()])?;
            self.compressors.insert(scheme, kernels);
        }
        let (mut inputs, mut records, mut outputs, mut counters) =
            (Inputs::default(), Vec::new(), Vec::new(), 0);
        for (mut task, slot) in group {
            let (compressor, draw) = compressor_of(&task);
            let mut record = Record {
                slot: slot as u32,
                rows: len as u32,
                list: counters as u32,
                ..Record::default()
            };
            record.set_key(self.workload.seed(), Workload::COMPRESSION_PURPOSE, draw);
            counters += counter_words(compressor);
            outputs.push(Output::new(&task, slot, len));
            match compressor {
                Compressor::TopK(kept) => record.counted = kept,
                // Which elements stay does not depend on the tensor, so the CPU draws that.
                Compressor::RandomK(_) => {
                    let mask = self
                        .workload
                        .run_vector_op(&task.op, smallvec![Floats::filled(len, 1.0).into()])?;
                    inputs
                        .values
                        .extend(mask.into_iter().map(|mask| (mask, slot + len + STATE_WORDS)));
                }
                Compressor::Quantize { bits } => record.settings[0] = ((1u32 << bits) - 1) as f32,
                Compressor::Sign => {}
                Compressor::Sketch { rows, columns, kept } => {
                    (record.counted, record.lists) = (kept, [rows.into(), columns, 0, 0]);
                }
                Compressor::Threshold(threshold) => {
                    record.settings[0] = threshold;
                    outputs.push(Output::new(&task, slot + len + 1, 1));
                }
            }
            records.push(record);
            inputs.values.push((task.inputs.remove(0), slot));
        }
        self.gather(inputs)?;
        let (launch, counters) = (self.launch(&records, 0), self.gpu.page(counters)?);
        for kernel in &self.compressors[&scheme] {
            kernel.run_with(&mut self.commands, launch, Some(&counters), &[]);
        }
        self.scatter(&outputs, false)
    }
}
