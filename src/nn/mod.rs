//! Layers with their gradients.
//!
//! A network declares its weights in a [`Layout`], then calls the layers of a [`Graph`] in order. Each layer records
//! its forward dispatches and, in training, its backward ones; the graph plays the latter in reverse.

mod convolutional;
mod graph;
mod layers;
mod weights;

pub(crate) use graph::{Graph, Loss, STEPS_BETWEEN_WAITS, Tensor, Trainer};
pub(crate) use layers::{Linear, Sparsity};
pub(crate) use weights::{Layout, Weights};
