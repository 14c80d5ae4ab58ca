//! Where each value of a document was written.

use std::collections::BTreeMap;

use crate::key_path::KeyPath;

#[derive(Clone, Debug, Default)]
pub(crate) enum Origin {
    /// The file as a whole.
    #[default]
    File,
    /// A line of the file, counted from 1.
    Line(usize),
    /// An assignment to this key on the command line, by a flag such as `--set`.
    Assignment { flag: &'static str, key: KeyPath },
}

/// A tree shaped like the document. List elements go by their number as text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origins {
    pub origin: Origin,
    pub children: BTreeMap<String, Origins>,
}

impl Origins {
    pub fn leaf(origin: Origin) -> Self {
        Self { origin, children: BTreeMap::new() }
    }

    /// The origin of the key, or of the nearest enclosing key that has one.
    pub fn of(&self, path: &KeyPath) -> &Origin {
        let mut node = self;
        for step in &path.0 {
            match node.children.get(&step.name()) {
                Some(child) => node = child,
                None => break,
            }
        }
        &node.origin
    }

    /// The part of the tree from this key down.
    pub fn below(&self, path: &KeyPath) -> Origins {
        let node = path.0.iter().try_fold(self, |node, step| node.children.get(&step.name()));
        node.cloned().unwrap_or_else(|| Origins::leaf(self.of(path).clone()))
    }

    /// The child of this name, which takes this node's origin if it had none of its own.
    pub fn child(&mut self, name: String) -> &mut Origins {
        self.children.entry(name).or_insert_with(|| Origins::leaf(self.origin.clone()))
    }

    /// Follows the removal of element `index` from a list that had `length` elements.
    pub fn remove_element(&mut self, index: usize, length: usize) {
        self.children.remove(&index.to_string());
        for later in index + 1..length {
            if let Some(child) = self.children.remove(&later.to_string()) {
                self.children.insert((later - 1).to_string(), child);
            }
        }
    }
}
