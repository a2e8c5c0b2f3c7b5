//! What a test of rows gives.

use super::Matrix;

/// What a test says of a chunk, on the device.
pub struct Findings {
    /// A row of statistics for each row.
    pub statistics: Matrix,
    /// rows x sensors: each sensor's part in the first of them.
    pub contributions: Matrix,
}
