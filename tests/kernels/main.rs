//! Each kernel against a plain `f64` reference, and each gradient against finite differences of that reference.

mod attention;
mod device;
mod film_norm;
mod gram;
mod kan;
mod loss;
mod matmul;
mod scan;
mod support;
mod wavelet;
mod window;
