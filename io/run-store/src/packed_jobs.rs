//! The format of `lineage.packed`: consecutive jobs with their origins, in postcard, in a zlib stream.

use std::borrow::Cow;
use std::io::{Read, Write};

use device_api::{DeviceId, Time};
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use jobs::{Job, JobId, Op, ValueId};
use serde::{Deserialize, Serialize};
use sim_core::Origin;

use crate::{Run, StoreError};

/// What `runs.lineage_format` says of the runs that this code writes. Raise it with any change to
/// `Columns` or `Op`, and go on reading the earlier ones. 2 differs from 1 only by further operations.
pub(crate) const FORMAT: u32 = 2;
/// The most jobs in one row, which is how many a look-up must unpack.
pub(crate) const JOBS_MAX: usize = 4096;
/// The fastest level that uses dynamic Huffman codes.
const LEVEL: Compression = Compression::new(2);

/// Column by column, with growing numbers as differences, so that it compresses well.
#[derive(Default, Serialize, Deserialize)]
struct Columns<'a> {
    first: u64,
    /// Each job's operation, flops and number of inputs.
    ops: Vec<(Cow<'a, Op>, u64, usize)>,
    /// How far each input's id lies before that of its job's first output.
    inputs: Vec<u64>,
    /// What each job adds to the [`numbers`] of the one before.
    origins: Vec<[i64; 3]>,
}

pub(crate) fn pack(jobs: &[(Job, Origin)]) -> Result<Vec<u8>, StoreError> {
    let first = jobs.first().map_or(0, |(job, _)| job.id.0);
    let (mut columns, mut before) = (Columns { first, ..Columns::default() }, [0; 3]);
    for (job, origin) in jobs {
        let (own, now) = (job.id.output(0).0, numbers(origin));
        columns.ops.push((Cow::Borrowed(&job.op), job.flops, job.inputs.len()));
        columns.inputs.extend(job.inputs.iter().map(|input| own.wrapping_sub(input.0)));
        columns.origins.push([0, 1, 2].map(|i| now[i].wrapping_sub(before[i]) as i64));
        before = now;
    }
    let packed = || -> Result<_, Box<dyn std::error::Error>> {
        let mut stream = ZlibEncoder::new(Vec::new(), LEVEL);
        stream.write_all(&postcard::to_stdvec(&columns)?)?;
        Ok(stream.finish()?)
    };
    packed().map_err(|error| StoreError::Failed(format!("the lineage cannot be packed: {error}")))
}

pub(crate) fn check_format(run: &Run) -> Result<(), StoreError> {
    if (1..=FORMAT).contains(&run.lineage_format) {
        return Ok(());
    }
    Err(StoreError::BadRequest(format!(
        "the lineage of run {} has format {}, and this swarm-sim reads up to {FORMAT}; upgrade it",
        run.id, run.lineage_format
    )))
}

/// `None` if the bytes are damaged.
pub(crate) fn unpack(packed: &[u8]) -> Option<Vec<(Job, Origin)>> {
    let mut bytes = Vec::new();
    ZlibDecoder::new(packed).read_to_end(&mut bytes).ok()?;
    let Columns { first, ops, inputs, origins } = postcard::from_bytes(&bytes).ok()?;
    let (mut inputs, mut now) = (&inputs[..], [0u64; 3]);
    let mut jobs = Vec::with_capacity(ops.len());
    for ((id, (op, flops, count)), steps) in (first..).map(JobId).zip(ops).zip(origins) {
        let input = |&back| ValueId(id.output(0).0.wrapping_sub(back));
        let inputs = inputs.split_off(..count)?.iter().map(input).collect();
        now = [0, 1, 2].map(|i| now[i].wrapping_add_signed(steps[i]));
        jobs.push((Job { id, op: op.into_owned(), inputs, flops }, origin(now)));
    }
    Some(jobs)
}

/// The device, the time and the encounter. Zero stands for none, and so the others are one higher.
fn numbers(origin: &Origin) -> [u64; 3] {
    let shifted = |number: Option<u32>| number.map_or(0, |number| u64::from(number) + 1);
    [shifted(origin.device.map(|device| device.0)), origin.time.nanos(), shifted(origin.encounter)]
}

fn origin([device, nanos, encounter]: [u64; 3]) -> Origin {
    let optional = |number: u64| number.checked_sub(1).map(|number| number as u32);
    Origin {
        device: optional(device).map(DeviceId),
        time: Time::from_nanos(nanos),
        encounter: optional(encounter),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_come_back_as_they_were_unless_a_byte_is_damaged() {
        let job = |id, op, inputs: &[u64], device: Option<u32>, nanos, encounter| {
            let inputs = inputs.iter().copied().map(ValueId).collect();
            let (device, time) = (device.map(DeviceId), Time::from_nanos(nanos));
            (Job { id: JobId(id), op, inputs, flops: id }, Origin { device, time, encounter })
        };
        let jobs = [
            job(7, Op::Fill { len: 3, value: 0.5 }, &[], None, 0, None),
            job(8, Op::Join, &[28, 1, 28], Some(u32::MAX), 1 << 62, Some(u32::MAX)),
            job(9, Op::Norm, &[32], Some(0), 5, Some(0)),
        ];
        let mut packed = pack(&jobs).unwrap();
        assert_eq!(unpack(&packed).unwrap(), jobs);
        let middle = packed.len() / 2;
        packed[middle] ^= 1;
        assert_eq!(unpack(&packed), None);
    }
}
