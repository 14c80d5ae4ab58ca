//! Which stretches of the heap's pages are free.

use std::collections::{BTreeMap, BTreeSet};

/// A page's number and a word in it.
pub(super) type Address = (usize, usize);

/// A best-fit allocator that joins neighbouring holes.
#[derive(Debug, Default)]
pub(super) struct FreeList {
    by_address: BTreeMap<Address, usize>,
    by_len: BTreeSet<(usize, Address)>,
}

impl FreeList {
    /// Takes `len` words from the smallest hole that has them.
    pub fn take(&mut self, len: usize) -> Option<Address> {
        let &(hole_len, (page, start)) = self.by_len.range((len, (0, 0))..).next()?;
        self.remove((page, start));
        if hole_len > len {
            self.insert((page, start + len), hole_len - len);
        }
        Some((page, start))
    }

    /// Frees `len` words.
    pub fn give(&mut self, (page, start): Address, len: usize) {
        let end = start + len + self.remove((page, start + len));
        let start = match self.by_address.range((page, 0)..(page, start)).next_back() {
            Some((&(_, before), &len)) if before + len == start => before,
            _ => start,
        };
        self.remove((page, start));
        self.insert((page, start), end - start);
    }

    fn insert(&mut self, address: Address, len: usize) {
        self.by_address.insert(address, len);
        self.by_len.insert((len, address));
    }

    /// Forgets the hole that starts at `address`, and returns its length; 0 if there is none.
    fn remove(&mut self, address: Address) -> usize {
        let len = self.by_address.remove(&address).unwrap_or(0);
        self.by_len.remove(&(len, address));
        len
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_neighbours_join_but_pages_do_not() {
        let mut free = FreeList::default();
        free.give((0, 0), 30);
        let taken = [10, 10, 10].map(|len| free.take(len).unwrap());
        assert_eq!(taken, [(0, 0), (0, 10), (0, 20)]);
        assert_eq!(free.take(1), None);
        for address in [(0, 0), (0, 20), (1, 30), (0, 10)] {
            free.give(address, 10);
        }
        assert_eq!(free.take(31), None);
        assert_eq!(free.take(4), Some((1, 30)));
        assert_eq!(free.take(30), Some((0, 0)));
    }
}
