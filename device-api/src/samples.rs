//! The handle to a set of samples.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use keyed_random::Random;
use serde::{Serialize, Serializer};

use crate::Keys;
use crate::engine::Catalog;
use crate::engine::payload::serialize_handle;
use jobs::{SampleSet, Split};

/// Samples in some order that a device may train or score on: its own, or ones that were sent to it.
///
/// In a message they cost their size: 8 bits a pixel, and 32 for any other feature or a target.
#[derive(Clone)]
pub struct Samples {
    pub(crate) set: SampleSet,
    pub(crate) view: View,
    /// The set that they are a random draw from, if they are one.
    pub(crate) drawn_from: Option<SampleSet>,
    count: usize,
    catalog: Rc<dyn Catalog>,
}

/// How much of each sample the holder has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Whole,
    /// Its own columns, in vertical learning.
    Columns,
    Targets,
}

impl Samples {
    pub(crate) fn new(set: SampleSet, catalog: Rc<dyn Catalog>) -> Self {
        Self { count: catalog.count(&set), set, view: View::Whole, drawn_from: None, catalog }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Those at these positions. The part of the range beyond the last sample is left out.
    pub fn range(&self, positions: Range<usize>) -> Self {
        let end = positions.end.min(self.count);
        Self { drawn_from: self.drawn_from.clone(), ..self.select(positions.start.min(end)..end) }
    }

    /// Those at these positions, in this order.
    ///
    /// # Panics
    /// If a position is beyond the last sample.
    #[track_caller]
    pub fn select(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        let positions: Vec<usize> = positions.into_iter().collect();
        if let Some(beyond) = positions.iter().find(|&&position| position >= self.count) {
            panic!("{} samples have none at position {beyond}", self.count);
        }
        let pick = |rows: &[u32]| positions.iter().map(|&position| rows[position]).collect();
        if let SampleSet::Rows(split, rows) = &self.set {
            return self.with_rows(*split, pick(rows));
        }
        let (split, rows) = self.catalog.rows(&self.set);
        self.with_rows(split, pick(&rows))
    }

    /// The same samples in a random order.
    pub fn shuffled(&self, random: &mut Random) -> Self {
        let (split, mut rows) = self.catalog.rows(&self.set);
        random.shuffle(&mut rows);
        let drawn_from = Some(self.drawn_from.as_ref().unwrap_or(&self.set).clone());
        Self { drawn_from, ..self.with_rows(split, rows) }
    }

    /// These samples, then `more`.
    ///
    /// # Panics
    /// If only one of the two has features.
    #[track_caller]
    pub fn join(&self, more: &Self) -> Self {
        assert!(self.view == more.view, "cannot join whole samples to parts of samples");
        // Devices hold rows of the training split alone.
        let (split, mut rows) = self.catalog.rows(&self.set);
        rows.extend(self.catalog.rows(&more.set).1);
        self.with_rows(split, rows)
    }

    /// The same samples without their features, which is all that
    /// [`Context::loss_gradient`](crate::Context::loss_gradient) needs and far less to send.
    pub fn targets(&self) -> Self {
        self.clone().seen_as(View::Targets)
    }

    /// How many have each label; empty in regression.
    pub fn label_counts(&self) -> Vec<u32> {
        self.catalog.label_counts(&self.set)
    }

    /// The features that are not zero in all of them, ascending.
    #[track_caller]
    pub fn touched_features(&self) -> Vec<u32> {
        self.assert_whole();
        self.catalog.touched_features(&self.set)
    }

    /// The weights whose gradient on these samples can be other than zero: all but those by which
    /// a first, dense layer multiplies an untouched feature. The others do not matter to the loss.
    #[track_caller]
    pub fn touched_weights(&self) -> Keys {
        self.catalog.touched_weights(&self.touched_features())
    }

    pub(crate) fn seen_as(self, view: View) -> Self {
        Self { view, ..self }
    }

    #[track_caller]
    pub(crate) fn assert_whole(&self) {
        assert!(
            self.view == View::Whole,
            "this device does not have all of these samples' features"
        );
    }

    fn with_rows(&self, split: Split, rows: Vec<u32>) -> Self {
        Self {
            count: rows.len(),
            set: SampleSet::Rows(split, rows.into()),
            drawn_from: None,
            ..self.clone()
        }
    }
}

impl Serialize for Samples {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let each = match self.view {
            View::Whole | View::Columns => self.catalog.sample_bits(),
            View::Targets => self.catalog.target_bits(),
        };
        serialize_handle(serializer, format_args!("{self:?}"), None, || self.count as u64 * each)
    }
}

impl fmt::Debug for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} samples", self.count)
    }
}
