//! Lists in a device's state that can be as long as it has neighbours.

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

const ITEMS_MAX: usize = 8;

/// Writes the first few, and then how many more there are. A state is written out after every hook,
/// so a whole list would cost a hub the square of its length.
pub(crate) fn abridged<I, S>(items: I, serializer: S) -> Result<S::Ok, S::Error>
where
    I: IntoIterator<Item: Serialize, IntoIter: ExactSizeIterator>,
    S: Serializer,
{
    let (mut items, mut list) = (items.into_iter(), serializer.serialize_seq(None)?);
    items.by_ref().take(ITEMS_MAX).try_for_each(|item| list.serialize_element(&item))?;
    if items.len() > 0 {
        list.serialize_element(&format_args!("{} more", items.len()))?;
    }
    list.end()
}
