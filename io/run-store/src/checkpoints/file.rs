//! One checkpoint: the values end to end, an index of them, and a footer.
//!
//! An index entry is four little-endian `u64`: the value's id, its offset in bytes, its number of
//! elements, and a checksum. The footer is the number of entries, the index's checksum, and a mark.

use std::collections::VecDeque;
use std::io::{self, Write};

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned, try_pod_read_unaligned};
use bytes::Bytes;
use jobs::{Floats, ValueId};
use object_store::MultipartUpload;

use super::CheckpointStorage;

#[cfg(target_endian = "big")]
compile_error!("checkpoints are written as they lie in a little-endian memory");

const MARK: u64 = u64::from_le_bytes(*b"swsmckp1");
const BLOCK_BYTES: u64 = 2 << 20;
const BLOCKS_KEPT: usize = 16;

type Entry = [u64; 4];
type Footer = [u64; 3];

fn checksum(bytes: &[u8]) -> u64 {
    let hash = blake3::hash(bytes);
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

/// A checkpoint that is being written. It appears only once it is whole.
pub(crate) struct Writer {
    storage: CheckpointStorage,
    checkpoint: u32,
    /// Begun only with a second part, since a bucket keeps the parts of a killed run's upload.
    upload: Option<Box<dyn MultipartUpload>>,
    part: Vec<u8>,
    index: Vec<Entry>,
    bytes: u64,
}

impl Writer {
    pub fn new(storage: &CheckpointStorage, checkpoint: u32) -> Self {
        let storage = storage.clone();
        Self { storage, checkpoint, upload: None, part: Vec::new(), index: Vec::new(), bytes: 0 }
    }

    pub fn add(&mut self, id: ValueId, floats: &[f32]) -> io::Result<()> {
        let bytes = cast_slice(floats);
        self.index.push([id.0, self.bytes, floats.len() as u64, checksum(bytes)]);
        self.write(bytes)
    }

    /// Returns the checkpoint's size.
    pub fn finish(mut self) -> io::Result<u64> {
        let mut index = std::mem::take(&mut self.index);
        index.sort_unstable();
        let footer: Footer = [index.len() as u64, checksum(cast_slice(&index)), MARK];
        self.write(cast_slice(&index))?;
        self.write(cast_slice(&footer))?;
        self.close()
    }

    fn close(mut self) -> io::Result<u64> {
        if self.upload.is_none() {
            self.storage.put(self.checkpoint, std::mem::take(&mut self.part))?;
            return Ok(self.bytes);
        }
        self.send_part()?;
        let upload = self.upload.as_mut().expect("the upload is under way");
        self.storage.call(|| upload.complete())?;
        self.upload = None;
        Ok(self.bytes)
    }

    /// All parts but the last have one size, which some S3 servers insist on.
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        self.bytes += bytes.len() as u64;
        while !bytes.is_empty() {
            if self.part.len() == self.storage.part_bytes() {
                self.send_part()?;
                self.part.reserve_exact(self.storage.part_bytes());
            }
            let room = self.storage.part_bytes() - self.part.len();
            let (head, rest) = bytes.split_at(room.min(bytes.len()));
            self.part.extend_from_slice(head);
            bytes = rest;
        }
        Ok(())
    }

    fn send_part(&mut self) -> io::Result<()> {
        let upload = match &mut self.upload {
            Some(upload) => upload,
            None => self.upload.insert(self.storage.upload(self.checkpoint)?),
        };
        self.storage.call(|| upload.put_part(std::mem::take(&mut self.part).into()))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some(upload) = &mut self.upload {
            // What stays behind is never read.
            let _ = self.storage.call(|| upload.abort());
        }
    }
}

/// Copies a checkpoint as it is. None is ever rewritten, so on one disk the two share their bytes.
pub(crate) fn copy(
    from: &CheckpointStorage,
    to: &CheckpointStorage,
    checkpoint: u32,
) -> io::Result<()> {
    if std::fs::hard_link(from.place(checkpoint), to.place(checkpoint)).is_ok() {
        return Ok(());
    }
    let (size, step) = (from.size(checkpoint)?, to.part_bytes());
    let mut writer = Writer::new(to, checkpoint);
    for start in (0..size).step_by(step) {
        writer.write(&from.read(checkpoint, start..size.min(start + step as u64))?)?;
    }
    writer.close().map(drop)
}

pub(crate) struct Reader {
    storage: CheckpointStorage,
    checkpoint: u32,
    index: Vec<Entry>,
    values_end: u64,
    /// The blocks read last, by their offsets, since a request for each small value would be slow.
    blocks: VecDeque<(u64, Bytes)>,
}

impl Reader {
    pub fn open(storage: &CheckpointStorage, checkpoint: u32) -> io::Result<Self> {
        let size = storage.size(checkpoint)?;
        let end = size.checked_sub(size_of::<Footer>() as u64).ok_or_else(damaged)?;
        let footer = try_pod_read_unaligned::<Footer>(&storage.read(checkpoint, end..size)?);
        let [entries, index_checksum, mark] = footer.map_err(|_| damaged())?;
        let start = end.checked_sub(entries.saturating_mul(size_of::<Entry>() as u64));
        let start = start.filter(|_| mark == MARK).ok_or_else(damaged)?;
        let bytes = storage.read(checkpoint, start..size)?;
        let entries = bytes.chunks_exact(size_of::<Entry>());
        let index: Vec<Entry> = entries.map(pod_read_unaligned).collect();
        let fits =
            |&[_, offset, len, _]: &Entry| offset.saturating_add(len.saturating_mul(4)) <= start;
        if checksum(cast_slice(&index)) != index_checksum || !index.iter().all(fits) {
            return Err(damaged());
        }
        let blocks = VecDeque::new();
        Ok(Self { storage: storage.clone(), checkpoint, index, values_end: start, blocks })
    }

    fn entry(&self, id: ValueId) -> Option<Entry> {
        self.index.binary_search_by_key(&id.0, |entry| entry[0]).ok().map(|place| self.index[place])
    }

    pub fn holds(&self, id: ValueId) -> bool {
        self.entry(id).is_some()
    }

    pub fn read(&mut self, id: ValueId) -> io::Result<Floats> {
        let [_, mut offset, len, expected] = self.entry(id).ok_or_else(damaged)?;
        let mut floats = Floats::filled(len as usize, 0.0);
        let mut unread: &mut [u8] = cast_slice_mut(&mut floats);
        while !unread.is_empty() {
            let block = self.block(offset - offset % BLOCK_BYTES)?;
            let piece =
                block.get((offset % BLOCK_BYTES) as usize..).filter(|rest| !rest.is_empty());
            offset += unread.write(piece.ok_or_else(damaged)?)? as u64;
        }
        (checksum(cast_slice(&floats)) == expected).then_some(floats).ok_or_else(damaged)
    }

    /// Reads every value.
    pub fn verify(&mut self) -> io::Result<()> {
        let mut entries = self.index.clone();
        entries.sort_unstable_by_key(|entry| entry[1]);
        entries.iter().try_for_each(|entry| self.read(ValueId(entry[0])).map(drop))
    }

    fn block(&mut self, start: u64) -> io::Result<Bytes> {
        if let Some((_, block)) = self.blocks.iter().find(|(offset, _)| *offset == start) {
            return Ok(block.clone());
        }
        let block =
            self.storage.read(self.checkpoint, start..self.values_end.min(start + BLOCK_BYTES))?;
        self.blocks.truncate(BLOCKS_KEPT - 1);
        self.blocks.push_front((start, block.clone()));
        Ok(block)
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the checkpoint is damaged")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_value_may_span_parts_and_blocks() {
        let folder = tempfile::tempdir().unwrap();
        let storage = CheckpointStorage::new(folder.path(), None).unwrap();
        let long: Vec<f32> = (0..1_300_000).map(|x| x as f32).collect();
        let mut writer = Writer::new(&storage, 3);
        writer.add(ValueId(8), &[1.0]).unwrap();
        writer.add(ValueId(4), &long).unwrap();
        writer.finish().unwrap();
        assert!(Reader::open(&storage, 3).unwrap().read(ValueId(4)).unwrap()[..] == long);
    }

    #[test]
    fn no_flipped_or_missing_byte_goes_unnoticed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("0.values");
        let storage = CheckpointStorage::new(folder.path(), None).unwrap();
        let mut writer = Writer::new(&storage, 0);
        writer.add(ValueId(8), &[1.0, -2.5]).unwrap();
        writer.add(ValueId(4), &[7.0]).unwrap();
        assert_eq!(writer.finish().unwrap(), 12 + 2 * 32 + 24);
        let read_all = || -> io::Result<Vec<f32>> {
            let mut reader = Reader::open(&storage, 0)?;
            Ok([&reader.read(ValueId(4))?[..], &reader.read(ValueId(8))?].concat())
        };
        assert_eq!(read_all().unwrap(), [7.0, 1.0, -2.5]);
        let whole = fs::read(&path).unwrap();
        for place in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[place] ^= 0x40;
            for bytes in [&flipped[..], &whole[..place]] {
                fs::write(&path, bytes).unwrap();
                assert!(read_all().is_err(), "byte {place}");
            }
        }
    }
}
