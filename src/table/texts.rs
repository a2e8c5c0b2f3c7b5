//! A short text for each row, without an allocation for each.

use std::sync::OnceLock;

/// A list of texts in one buffer.
#[derive(Clone, Debug, Default)]
pub(super) struct Texts {
    joined: String,
    /// Where each text ends in `joined`.
    ends: Vec<usize>,
    /// The same texts as separate strings, once a caller has asked for them so.
    strings: OnceLock<Vec<String>>,
}

impl Texts {
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
        self.strings.take();
    }

    pub fn reserve(&mut self, count: usize) {
        self.ends.reserve(count);
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.joined[start..self.ends[index]]
    }

    pub fn as_strings(&self) -> &[String] {
        self.strings.get_or_init(|| (0..self.ends.len()).map(|index| self.get(index).to_owned()).collect())
    }

    /// Keeps the first `count`.
    #[cfg(feature = "files")]
    pub fn truncate(&mut self, count: usize) {
        self.ends.truncate(count);
        self.joined.truncate(self.ends.last().copied().unwrap_or(0));
        self.strings.take();
    }
}

impl PartialEq for Texts {
    fn eq(&self, other: &Texts) -> bool {
        self.joined == other.joined && self.ends == other.ends
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Texts {
        let mut texts = Texts::default();
        items.into_iter().for_each(|item| texts.push(item.as_ref()));
        texts
    }
}

/// Whether two texts are equal. Comparing two empty ones by `memcmp` takes a hundred nanoseconds on some processors,
/// since their pointers lead nowhere, and the name of the usual stream is empty.
#[inline]
pub(crate) fn same(one: &str, other: &str) -> bool {
    one.len() == other.len() && (one.is_empty() || one == other)
}
