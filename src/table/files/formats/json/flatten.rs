//! One JSON value to its records: an object is one, and a list of objects has one for each, with what stands around it.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::paths::{Paths, ROOT};
use crate::table::error::Location;
use crate::table::files::record::{Cell, Record};

/// An index beyond the store, where every cell is empty.
const NO_CELL: usize = usize::MAX;

/// The records of one value.
#[derive(Default)]
pub struct Flattened {
    /// Every cell of the value.
    store: Record,
    /// The value itself, and then each object that stands in a list.
    groups: Vec<Group>,
    cells: Vec<CellLink>,
    /// The first group that has not been given out.
    next: usize,
    /// For each column of the record being made, its cell in the store.
    row: Vec<usize>,
}

/// An object whose cells belong together.
struct Group {
    /// The group whose list it stands in.
    outer: Option<usize>,
    /// Whether it has a list of objects, and so is no record itself.
    has_inner: bool,
    /// The last of its own cells.
    last: Option<usize>,
}

/// Where the cell with the same index in the store belongs.
struct CellLink {
    column: usize,
    /// Its group's cell before it.
    previous: Option<usize>,
}

impl Flattened {
    /// Reads `text`, and adds its new keys to `paths` if it is valid JSON.
    pub fn read(&mut self, text: &str, paths: &mut Paths) -> serde_json::Result<()> {
        let mut outcome = self.parse(text, paths);
        // Python writes these for a missing value, although JSON has no such words.
        if outcome.is_err() && (text.contains("NaN") || text.contains("Infinity")) {
            let words = [": NaN", ":NaN", ": Infinity", ":Infinity", ": -Infinity", ":-Infinity"];
            let mended = words.iter().fold(text.to_owned(), |text, word| text.replace(&format!("\"{word}"), "\":null"));
            outcome = self.parse(&mended, paths);
        }
        outcome.inspect_err(|_| self.groups.clear())
    }

    fn parse(&mut self, text: &str, paths: &mut Paths) -> serde_json::Result<()> {
        self.store.start(Location::Unknown);
        self.cells.clear();
        self.groups.clear();
        self.groups.push(Group { outer: None, has_inner: false, last: None });
        self.next = 0;
        let mut walk = Walk { flattened: self, paths, text, is_valid: None };
        let mut parser = serde_json::Deserializer::from_str(text);
        Value { walk: &mut walk, node: ROOT, outer: ROOT, group: 0, in_list: false }.deserialize(&mut parser)?;
        parser.end()
    }

    /// Whether a record is left to take.
    pub fn has_record(&mut self) -> bool {
        while self.groups.get(self.next).is_some_and(|group| group.has_inner) {
            self.next += 1;
        }
        self.next < self.groups.len()
    }

    /// Appends the next record's first `columns` to `record`. A cell of its own goes before one from around it.
    pub fn take_record(&mut self, record: &mut Record, columns: usize) {
        self.row.clear();
        self.row.resize(columns, NO_CELL);
        for group in std::iter::successors(Some(self.next), |&group| self.groups[group].outer) {
            for cell in std::iter::successors(self.groups[group].last, |&cell| self.cells[cell].previous) {
                if let Some(slot) = self.row.get_mut(self.cells[cell].column)
                    && *slot == NO_CELL
                {
                    *slot = cell;
                }
            }
        }
        for &cell in &self.row {
            record.push(self.store.get(cell));
        }
        self.next += 1;
    }
}

/// What the parts of one text share while it is parsed.
struct Walk<'a> {
    flattened: &'a mut Flattened,
    paths: &'a mut Paths,
    text: &'a str,
    /// Whether the whole text is JSON, once that has mattered.
    is_valid: Option<bool>,
}

/// A value that is about to be read.
struct Value<'a, 'b> {
    walk: &'a mut Walk<'b>,
    /// The node of its key, and that of the object which has the key.
    node: usize,
    outer: usize,
    group: usize,
    in_list: bool,
}

impl Value<'_, '_> {
    /// Lets `push` append the value to the store, and links it to its column and its group.
    fn store<E: Error>(self, push: impl FnOnce(&mut Record)) -> Result<(), E> {
        if self.node == ROOT {
            return Err(E::custom("not an object"));
        }
        // The items of a list of numbers, such as a spectrum, are no sensors.
        if !self.in_list {
            let Flattened { store, groups, cells, .. } = &mut *self.walk.flattened;
            push(store);
            let column = self.walk.paths.column(self.node, store.get(cells.len()));
            cells.push(CellLink { column, previous: groups[self.group].last.replace(cells.len()) });
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// A key, which is borrowed unless it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Value<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.store(|store| store.push(Cell::EMPTY))
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.store(|store| store.push_bool(value))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.store(|store| store.push_integer(value.into()))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.store(|store| store.push_integer(value.into()))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.store(|store| store.push(Cell::Number(value)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.store(|store| store.push(Cell::Text(text.trim())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Value { walk, node, outer, group, .. } = self;
        walk.flattened.groups[group].has_inner |= node == ROOT;
        while items.next_element_seed(Value { walk, node, outer, group, in_list: true })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let Value { walk, mut node, mut group, .. } = self;
        if self.in_list {
            // The list's own key is no part of the paths, so that a batch of objects has the columns of a single one.
            node = self.outer;
            let groups = &mut walk.flattened.groups;
            groups[group].has_inner = true;
            groups.push(Group { outer: Some(group), has_inner: false, last: None });
            group = groups.len() - 1;
        }
        let object = walk.paths.next_object();
        let mut position = 0;
        while let Some(Key(name)) = entries.next_key()? {
            let mut child = walk.paths.find(node, position, &name, object);
            // A broken line must not leave keys behind.
            let is_valid = || serde_json::from_str::<IgnoredAny>(walk.text).is_ok();
            if child.is_none() && !walk.paths.is_full() && *walk.is_valid.get_or_insert_with(is_valid) {
                child = Some(walk.paths.add(node, &name, object));
            }
            match child {
                Some(child) => {
                    entries.next_value_seed(Value { walk, node: child, outer: node, group, in_list: false })?
                }
                None => _ = entries.next_value::<IgnoredAny>()?,
            }
            position += 1;
        }
        Ok(())
    }
}
