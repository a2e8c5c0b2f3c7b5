//! Named arrays: all that a fitted part of a model consists of, in memory and in the file.

use std::collections::BTreeMap;

use crate::{Error, Result};

/// Row-major values and their shape.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Array<T> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
}

/// Arrays by name. The device's numbers are kept as `f32` and the host's as `f64`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Arrays {
    /// The arrays of `f32`.
    pub singles: BTreeMap<String, Array<f32>>,
    /// The arrays of `f64`.
    pub doubles: BTreeMap<String, Array<f64>>,
    /// Text that is too long for a file's header.
    pub bytes: BTreeMap<String, Array<u8>>,
}

/// `f32` or `f64`.
pub(crate) trait Element: Sized {
    /// The arrays of this type.
    fn of(arrays: &Arrays) -> &BTreeMap<String, Array<Self>>;
    fn of_mut(arrays: &mut Arrays) -> &mut BTreeMap<String, Array<Self>>;
}

macro_rules! element {
    ($kind:ty, $field:ident) => {
        impl Element for $kind {
            fn of(arrays: &Arrays) -> &BTreeMap<String, Array<Self>> {
                &arrays.$field
            }
            fn of_mut(arrays: &mut Arrays) -> &mut BTreeMap<String, Array<Self>> {
                &mut arrays.$field
            }
        }
    };
}
element!(f32, singles);
element!(f64, doubles);

impl Arrays {
    /// Stores `values` as rows of the shape `row_shape`.
    pub fn put<T: Element>(&mut self, name: &str, row_shape: &[usize], values: Vec<T>) {
        let rows = values.len() / row_shape.iter().product::<usize>().max(1);
        T::of_mut(self).insert(name.to_owned(), Array { shape: [&[rows], row_shape].concat(), values });
    }

    /// The values under `name`, which must be any number of rows of the shape `row_shape`.
    pub fn rows<T: Element>(&self, name: &str, row_shape: &[usize]) -> Result<&[T]> {
        match T::of(self).get(name) {
            Some(array) if array.shape.get(1..) == Some(row_shape) => Ok(&array.values),
            _ => Err(misshapen(name)),
        }
    }

    /// The values under `name`, which must be `rows` rows of the shape `row_shape`.
    pub fn get<T: Element>(&self, name: &str, rows: usize, row_shape: &[usize]) -> Result<&[T]> {
        let values = self.rows(name, row_shape)?;
        if values.len() == rows * row_shape.iter().product::<usize>() { Ok(values) } else { Err(misshapen(name)) }
    }

    /// The last dimension of the `f32` array under `name`, for a size that a fit chose. It is not zero.
    pub fn width(&self, name: &str) -> Result<usize> {
        let last = self.singles.get(name).and_then(|array| array.shape.last().copied());
        last.filter(|&width| width > 0).ok_or_else(|| misshapen(name))
    }

    /// Takes in `inner`'s arrays, with `prefix/` before their names.
    pub fn nest(&mut self, prefix: &str, inner: Arrays) {
        self.singles.extend(inner.singles.into_iter().map(|(name, array)| (format!("{prefix}/{name}"), array)));
        self.doubles.extend(inner.doubles.into_iter().map(|(name, array)| (format!("{prefix}/{name}"), array)));
    }

    /// What [`nest`](Self::nest) took in under `prefix`.
    pub fn nested(&self, prefix: &str) -> Arrays {
        fn under<T: Clone>(all: &BTreeMap<String, Array<T>>, prefix: &str) -> BTreeMap<String, Array<T>> {
            let mut found = BTreeMap::new();
            for (name, array) in all {
                if let Some(inner_name) = name.strip_prefix(prefix) {
                    found.insert(inner_name.to_owned(), array.clone());
                }
            }
            found
        }
        let prefix = format!("{prefix}/");
        Arrays { singles: under(&self.singles, &prefix), doubles: under(&self.doubles, &prefix), ..Arrays::default() }
    }
}

fn misshapen(name: &str) -> Error {
    Error::Damaged { kind: "model", cause: format!("its array `{name}` is missing or has the wrong shape") }
}
