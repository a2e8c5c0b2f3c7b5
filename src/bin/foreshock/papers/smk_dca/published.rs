//! The figures that the SMK-DCA paper prints.

/// A line of a table on Tennessee Eastman, in percent and in the order of its columns: detection of faults 3, 9 and 15,
/// mean detection, and false alarms before the onset.
pub type Tep = [f64; 5];

/// Table 2: SMK-DCA's detection rate for faults 1 to 21.
pub const BY_FAULT: [f64; 21] = [
    99.50, 97.75, 91.13, 100.00, 99.88, 100.00, 100.00, 97.50, 95.87, 96.88, 99.25, 100.00, 98.38, 99.88, 91.50,
    100.00, 97.62, 89.50, 99.75, 91.37, 99.00,
];
/// Table 2: SMK-DCA.
pub const FULL: Tep = [91.13, 95.87, 91.50, 97.37, 2.29];
/// Table 2: the other methods.
pub const OTHERS_ON_TEP: [(&str, Tep); 10] = [
    ("CVRSA", [10.00, 13.12, 10.50, 78.86, 4.94]),
    ("PTMD", [14.50, 9.88, 28.62, 85.04, 5.65]),
    ("SFSA", [16.75, 14.25, 24.62, 84.67, 6.67]),
    ("OTSMD", [25.12, 14.25, 23.50, 85.91, 4.11]),
    ("SAGE-FA", [2.25, 2.13, 7.75, 80.28, 1.16]),
    ("CVA", [73.03, 92.26, 99.50, f64::NAN, f64::NAN]),
    ("DePPCA SPE", [9.20, 7.90, 44.80, 85.10, 3.00]),
    ("DePPCA LFS", [10.40, 9.00, 52.90, 85.70, 3.20]),
    ("TWSFKECA T2", [82.23, 91.33, 60.40, 90.93, 0.00]),
    ("TWSFKECA SPE", [63.01, 61.71, 44.36, 83.95, 0.09]),
];
/// Table 5, in the order of the ablations.
pub const ABLATIONS_ON_TEP: [Tep; 10] = [
    [4.25, 3.75, 5.25, 68.37, 2.05],
    [0.00, 0.13, 0.50, 76.41, 0.00],
    [41.50, 37.00, 47.00, 88.74, 6.82],
    [100.00, 100.00, 64.12, 96.05, 7.02],
    [93.50, 81.87, 40.88, 93.78, 2.80],
    [85.62, 92.38, 91.75, 96.93, 2.56],
    [93.88, 82.00, 41.00, 93.70, 2.68],
    [95.63, 87.62, 73.75, 95.70, 3.54],
    [66.62, 59.38, 27.50, 89.08, 3.15],
    [91.13, 95.87, 91.50, 97.37, 2.29],
];

/// A line of Table 6.
pub struct FeatureSetting {
    /// The share of the variance that PCA keeps.
    pub variance: f64,
    /// The independent components.
    pub components: usize,
    pub one_branch: Tep,
    pub cyclic: Tep,
}

/// Table 6.
pub const FEATURE_SETTINGS: [FeatureSetting; 6] = [
    FeatureSetting {
        variance: 0.85,
        components: 8,
        one_branch: [100.00, 100.00, 100.00, 99.45, 39.82],
        cyclic: [100.00, 99.50, 70.88, 96.33, 6.70],
    },
    FeatureSetting {
        variance: 0.85,
        components: 9,
        one_branch: [100.00, 100.00, 100.00, 100.00, 75.09],
        cyclic: [100.00, 100.00, 68.88, 96.30, 6.34],
    },
    FeatureSetting {
        variance: 0.9,
        components: 8,
        one_branch: [100.00, 97.12, 94.88, 98.27, 13.27],
        cyclic: [95.25, 88.38, 70.25, 95.11, 2.20],
    },
    FeatureSetting {
        variance: 0.9,
        components: 10,
        one_branch: [100.00, 100.00, 64.12, 96.05, 7.02],
        cyclic: [91.13, 95.87, 91.50, 97.37, 2.29],
    },
    FeatureSetting {
        variance: 0.95,
        components: 9,
        one_branch: [100.00, 100.00, 100.00, 99.27, 11.46],
        cyclic: [99.12, 88.25, 83.50, 96.89, 5.54],
    },
    FeatureSetting {
        variance: 0.95,
        components: 10,
        one_branch: [100.00, 100.00, 100.00, 99.35, 19.38],
        cyclic: [96.88, 88.00, 81.38, 96.66, 5.27],
    },
];
/// Table 7: the limit, then the usual figures, for Scott's rule times 0.75, 1 and 1.25, and for Silverman's.
pub const BANDWIDTHS: [[f64; 6]; 4] = [
    [1.389884, 91.50, 96.12, 91.75, 97.43, 2.38],
    [1.401600, 91.13, 95.87, 91.50, 97.37, 2.29],
    [1.415872, 90.88, 95.62, 91.38, 97.30, 2.08],
    [1.404795, 91.12, 95.88, 91.38, 97.35, 2.17],
];
/// Table 8, by the target sparsity.
pub const SPARSITIES: [(f64, Tep); 4] = [
    (0.05, [97.13, 88.00, 72.25, 95.58, 2.53]),
    (0.10, [100.00, 88.88, 77.00, 96.18, 3.33]),
    (0.15, [91.13, 95.87, 91.50, 97.37, 2.29]),
    (0.20, [99.75, 88.50, 73.75, 95.86, 2.74]),
];

/// On the paper's inverter, in percent: detection and false alarms for fault 1, and for fault 2.
pub type Inverter = [[f64; 2]; 2];

/// Table 10: the other methods.
pub const OTHERS_ON_INVERTER: [(&str, Inverter); 14] = [
    ("CVRSA", [[97.90, 1.45], [89.80, 5.40]]),
    ("SFSA", [[97.60, 1.95], [88.40, 6.05]]),
    ("PTMD", [[96.80, 1.40], [65.50, 0.00]]),
    ("OTSMD", [[96.95, 7.80], [83.70, 13.25]]),
    ("DePPCA SPE", [[23.70, 2.15], [68.55, 16.35]]),
    ("DePPCA LFS", [[95.45, 2.95], [57.45, 4.35]]),
    ("SAGE-FA", [[8.00, 1.15], [48.45, 11.65]]),
    ("RATransformer", [[47.55, 1.85], [72.90, 11.45]]),
    ("AAE", [[2.25, 1.35], [10.35, 2.30]]),
    ("DALSTM-AE", [[0.30, 0.30], [5.35, 0.75]]),
    ("DAE-PCA T2", [[0.80, 1.60], [0.50, 0.60]]),
    ("DAE-PCA Q", [[88.15, 2.05], [59.40, 8.10]]),
    ("KD-MBVAE BIC T2", [[23.80, 4.00], [46.55, 7.65]]),
    ("KD-MBVAE BIC KD", [[97.35, 3.55], [100.00, 89.30]]),
];
/// Table 12, in the order of the ablations.
pub const ABLATIONS_ON_INVERTER: [Inverter; 10] = [
    [[0.00, 0.00], [0.50, 0.15]],
    [[0.00, 0.00], [0.00, 0.00]],
    [[97.50, 1.45], [21.30, 0.00]],
    [[97.45, 21.05], [100.00, 78.25]],
    [[97.40, 0.00], [96.55, 12.15]],
    [[97.65, 1.25], [98.80, 5.30]],
    [[97.40, 0.00], [100.00, 17.80]],
    [[97.40, 1.25], [97.05, 21.95]],
    [[97.65, 73.05], [100.00, 84.20]],
    [[97.50, 0.05], [98.60, 1.55]],
];
/// Table 11: the rows to the first alarm, for fault 1 and for fault 2.
pub const DELAYS_ON_INVERTER: [f64; 2] = [10.0, 28.0];
