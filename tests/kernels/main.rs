//! Each kernel against a plain `f64` reference, and each gradient against finite differences of that reference.

#[allow(dead_code)]
#[path = "../common/adapters.rs"]
mod adapters;
mod attention;
mod convolution;
mod device;
mod film_norm;
mod gram;
mod kan;
mod leading_blame;
mod loss;
mod matmul;
mod modes;
mod pursuit;
mod scan;
mod support;
mod wavelet;
mod window;
