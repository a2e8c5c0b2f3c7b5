//! Statistics on the host, in `f64`. Nothing here knows of the GPU.

pub(crate) mod clusters;
pub(crate) mod decompose;
pub mod ica;
pub(crate) mod information;
pub mod kde;
pub mod moments;
pub mod pca;
pub mod random;
pub mod search;
pub mod svdd;
