//! Cuts devices' states into parts, so that what has not changed is not stored again.
//!
//! A state is a tree: its fields and list items, theirs in turn, and groups of neighbours. A branch
//! that was also in the device's state before becomes a part, and later states only name it. So a
//! state that changes throughout is stored as it is, and a growing list takes logarithmic room.

use std::collections::HashMap;

use device_api::DeviceId;
use serde::Serialize;
use sim_core::{Record, SimEvent};

use super::insert::{RunRows, Written};

/// Below these sizes, a reference would save next to nothing.
const STATE_BYTES_MIN: usize = 128;
const BRANCH_BYTES_MIN: usize = 32;
const GROUP: usize = 8;
/// Each level reads its text again, so anything deeper counts as one value.
const NESTING_MAX: u32 = 12;

/// Sees every state from time zero, so that a resumed run numbers its parts as it did before.
#[derive(Default)]
pub(super) struct StateParts {
    /// The branches of each device's latest large state, each before those within it.
    latest: HashMap<DeviceId, Vec<Branch>>,
    parts: u64,
}

#[derive(Clone, Copy)]
struct Branch {
    hash: [u8; 16],
    part: Option<u64>,
    descendants: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Piece {
    Text(String),
    Part(u64),
}

/// What a batch's states are stored as, by their `change`. The others are stored as they are.
#[derive(Default)]
pub(super) struct CutStates(HashMap<u64, Cut>);

struct Cut {
    stored: String,
    new_parts: Vec<(u64, String)>,
}

impl StateParts {
    pub fn cut(&mut self, batch: &[Record], cuts: &mut CutStates) {
        for record in batch {
            let Record::Event(SimEvent::State(row)) = record else { continue };
            if row.state.len() < STATE_BYTES_MIN {
                continue;
            }
            let before = self.latest.remove(&row.device).unwrap_or_default();
            let mut splitter = Splitter {
                places: places(&before),
                before,
                now: Vec::new(),
                parts: &mut self.parts,
                new_parts: Vec::new(),
            };
            let mut pieces = Vec::new();
            splitter.items(&row.state, &[0, row.state.len()], 0, false, &mut pieces);
            if pieces.iter().any(|piece| matches!(piece, Piece::Part(_))) {
                let stored = format!("+{}", serde_json::json!(pieces));
                cuts.0.insert(row.change, Cut { stored, new_parts: splitter.new_parts });
            }
            self.latest.insert(row.device, splitter.now);
        }
    }
}

impl CutStates {
    pub fn stored(&self, change: u64) -> Option<&str> {
        self.0.get(&change).map(|cut| &*cut.stored)
    }

    /// Writes the parts that these changes were the first to name.
    pub fn write_parts(&self, tables: &mut RunRows, changes: impl Iterator<Item = u64>) -> Written {
        let cuts = changes.filter_map(|change| self.0.get(&change));
        let mut parts: Vec<_> = cuts.flat_map(|cut| &cut.new_parts).collect();
        parts.sort_unstable_by_key(|part| part.0);
        tables.insert("state_parts", &parts, |cells, (part, pieces)| {
            cells.count(*part).add(pieces);
        })
    }
}

struct Splitter<'a> {
    before: Vec<Branch>,
    places: HashMap<[u8; 16], usize>,
    now: Vec<Branch>,
    parts: &'a mut u64,
    new_parts: Vec<(u64, String)>,
}

impl Splitter<'_> {
    /// Adds the branch that holds the items of `text` between these `bounds`.
    fn items(
        &mut self,
        text: &str,
        bounds: &[usize],
        nesting: u32,
        is_in_part: bool,
        pieces: &mut Vec<Piece>,
    ) {
        let whole = &text[bounds[0]..bounds[bounds.len() - 1]];
        if whole.len() < BRANCH_BYTES_MIN {
            return add_text(pieces, whole);
        }
        let hash = *blake3::hash(whole.as_bytes()).as_bytes().first_chunk().expect("32 bytes");
        let place = self.places.get(&hash).copied();
        if let Some(at) = place
            && let Branch { part: Some(part), descendants, .. } = self.before[at]
        {
            self.now.extend_from_slice(&self.before[at..=at + descendants]);
            return pieces.push(Piece::Part(part));
        }
        let (at, becomes_part) = (self.now.len(), place.is_some() && !is_in_part);
        self.now.push(Branch { hash, part: None, descendants: 0 });
        let mut own = Vec::new();
        let into = if becomes_part { &mut own } else { &mut *pieces };
        self.within(text, bounds, nesting, is_in_part || becomes_part, into);
        self.now[at].descendants = self.now.len() - at - 1;
        if becomes_part {
            self.new_parts.push((*self.parts, serde_json::json!(own).to_string()));
            self.now[at].part = Some(*self.parts);
            pieces.push(Piece::Part(*self.parts));
            *self.parts += 1;
        }
    }

    fn within(
        &mut self,
        text: &str,
        bounds: &[usize],
        nesting: u32,
        is_in_part: bool,
        pieces: &mut Vec<Piece>,
    ) {
        let count = bounds.len() - 1;
        if count > 1 {
            let size = GROUP.pow((count - 1).ilog(GROUP));
            for first in (0..count).step_by(size) {
                let group = &bounds[first..=count.min(first + size)];
                self.items(text, group, nesting, is_in_part, pieces);
            }
            return;
        }
        let item = &text[bounds[0]..bounds[1]];
        match item_bounds(item).filter(|_| nesting < NESTING_MAX) {
            Some(inner) => {
                add_text(pieces, &item[..inner[0]]);
                self.items(item, &inner, nesting + 1, is_in_part, pieces);
                add_text(pieces, &item[inner[inner.len() - 1]..]);
            }
            None => add_text(pieces, item),
        }
    }
}

/// Where each branch is. Of equal ones, one that is a part is preferred.
fn places(branches: &[Branch]) -> HashMap<[u8; 16], usize> {
    let of_kind = |is_part| {
        let all = branches.iter().enumerate();
        all.filter(move |(_, it)| it.part.is_some() == is_part).map(|(at, it)| (it.hash, at))
    };
    of_kind(false).chain(of_kind(true)).collect()
}

fn add_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(last)) => last.push_str(text),
        _ => pieces.push(Piece::Text(text.to_owned())),
    }
}

/// Where the items of the first list or object in `json` begin, and where the last ends.
fn item_bounds(json: &str) -> Option<Vec<usize>> {
    let (mut bounds, mut depth, mut is_in_text) = (Vec::new(), 0u32, false);
    let mut bytes = json.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_text = !is_in_text,
            _ if is_in_text => {}
            b'[' | b'{' => {
                depth += 1;
                bounds.extend((depth == 1).then_some(at + 1));
            }
            b',' if depth == 1 => bounds.push(at + 1),
            b']' | b'}' if depth == 1 => {
                bounds.push(at);
                return Some(bounds);
            }
            b']' | b'}' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}
