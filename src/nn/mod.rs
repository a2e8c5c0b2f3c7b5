//! Layers with their gradients.
//!
//! A network declares its weights in a [`Layout`], then calls the layers of a [`Graph`] in order. Each layer records
//! its forward dispatches and, in training, its backward ones; the graph plays the latter in reverse.

mod convolutional;
mod graph;
mod layers;
mod weights;

#[cfg(feature = "cli")]
pub(crate) use graph::STEPS_BETWEEN_WAITS;
pub(crate) use graph::{Graph, Loss, Tensor, Trainer};
pub(crate) use layers::{Linear, Sparsity};
pub(crate) use weights::{Layout, Weights};
