//! Something for each stream, found by the stream's name.

use std::collections::HashMap;

use crate::table::texts::same;

/// A map from names that is quick when one name comes many times in a row.
#[derive(Clone, Default)]
pub(super) struct ByStream<T> {
    items: Vec<(String, T)>,
    indices: HashMap<String, usize>,
    /// The index of the item that was asked for last.
    last: usize,
}

impl<T: Default> ByStream<T> {
    /// The stream's item, which is added if it is new.
    pub fn entry(&mut self, name: &str) -> &mut T {
        if self.items.get(self.last).is_none_or(|(last, _)| !same(last, name)) {
            self.last = self.indices.get(name).copied().unwrap_or_else(|| {
                self.indices.insert(name.to_owned(), self.items.len());
                self.items.push((name.to_owned(), T::default()));
                self.items.len() - 1
            });
        }
        &mut self.items[self.last].1
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.indices.get(name).map(|&index| &self.items[index].1)
    }

    pub fn remove(&mut self, name: &str) {
        let Some(index) = self.indices.remove(name) else { return };
        self.items.swap_remove(index);
        if let Some((moved, _)) = self.items.get(index) {
            self.indices.insert(moved.clone(), index);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.items.iter().map(|(name, item)| (name.as_str(), item))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut T)> {
        self.items.iter_mut().map(|(name, item)| (name.as_str(), item))
    }
}
