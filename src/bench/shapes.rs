//! Small cases that reach the kernels' shapes, and the gradients, which no score would show to be wrong.
//!
//! Their sizes are odd, so that tiles and quads are left partly filled. `of_x` is the gradient with respect to `x`.

use super::inputs::Bench;
use crate::gpu::GpuResult;
use crate::kernels::*;

type Outputs = GpuResult<Vec<Matrix>>;

/// The rows of most cases: several tiles, and part of another.
const ROWS: usize = 75;

/// One check of some kernels.
pub(super) struct Case {
    pub name: String,
    /// Records it, and gives the matrices to compare.
    pub record: Box<dyn Fn(&mut Bench) -> Outputs>,
}

/// Every case.
pub(super) fn cases() -> Vec<Case> {
    fn case(name: impl ToString, record: impl Fn(&mut Bench) -> Outputs + 'static) -> Case {
        Case { name: name.to_string(), record: Box::new(record) }
    }
    let mut cases = Vec::new();
    for tile in Tile::ALL {
        cases.push(case(format!("products, {tile:?}"), move |bench| products(bench, tile)));
        cases.push(case(format!("attention and its gradient, {tile:?}"), move |bench| attention(bench, tile)));
    }
    for columns in [4, 7, 14, 19] {
        cases.push(case(format!("singular values, {columns} columns"), move |bench| singular_values(bench, columns)));
    }
    cases.push(case("Gram matrices of every function", gram_matrices));
    cases.push(case("a Gram product", gram_product));
    cases.push(case("a KAN layer and its gradient", kan));
    cases.push(case("FiLM, layer norm and their gradient", film_norm));
    cases.push(case("convolution, pooling, batch norm and their gradients", convolution));
    cases.push(case("losses, their gradients and Adam", losses));
    cases.push(case("the leading chart's blame", blame));
    cases
}

fn blame(bench: &mut Bench) -> Outputs {
    let statistics = &bench.random([1, ROWS, 3])?;
    let contributions = bench.random([2, ROWS, 9])?;
    let chart = |column: usize| Contender {
        statistics,
        own: Threshold { column, limit: 0.25 },
        gate: None,
        allowances: &[1.5],
        is_preferred: column == 1,
        contributions: contributions.part(column),
    };
    let blame = bench.zeros([1, ROWS, 9])?;
    leading_blame(&mut bench.recording, &[chart(0), chart(1)], statistics, 2, &blame)?;
    Ok(vec![blame])
}

fn products(bench: &mut Bench, tile: Tile) -> Outputs {
    let a = bench.random([2, ROWS, 37])?;
    let b = bench.random([2, 37, 70])?;
    let bias = bench.random([2, 1, 70])?;
    let c = bench.zeros([2, ROWS, 70])?;
    Matmul::new(&a, &b).bias(&bias).activation(Activation::Sigmoid).tile(tile).record(&mut bench.recording, &c)?;
    // The two products of a layer's gradient, which share a dispatch.
    let of_a = bench.random(a.shape())?;
    let of_b_and_bias = bench.zeros([2, 38, 70])?;
    let of_b = of_b_and_bias.row_range(0, 37)?;
    let of_bias = of_b_and_bias.row_range(37, 1)?;
    let first = Matmul::new(&a, &c).transpose_a().with_column_sums(&of_bias).tile(tile);
    let second = Matmul::new(&c, &b).transpose_b().accumulate().tile(tile);
    record_in_pairs(&mut bench.recording, &[first.into(&of_b), second.into(&of_a)])?;
    Ok(vec![c, of_a, of_b_and_bias])
}

fn attention(bench: &mut Bench, tile: Tile) -> Outputs {
    let shape = [2, ROWS, 70];
    let queries = bench.random(shape)?;
    let keys = bench.random(shape)?;
    let values = bench.random(shape)?;
    let incoming = bench.random(shape)?;
    let output = bench.zeros(shape)?;
    let row_by_row = bench.zeros(shape)?;
    let of_queries = bench.zeros(shape)?;
    let of_keys = bench.zeros(shape)?;
    let of_values = bench.zeros(shape)?;
    let attention =
        Attention { places: &bench.chunk(ROWS, 0)?, queries: &queries, keys: &keys, values: &values, context: 41 };
    attention.forward(&mut bench.recording, &row_by_row, Some(AttentionShape::ROWS))?;
    let summary = attention.forward(&mut bench.recording, &output, Some(AttentionShape::SHARED))?;
    attention.backward(
        &mut bench.recording,
        [&output, &summary, &incoming],
        [&of_queries, &of_keys, &of_values],
        Some(tile),
    )?;
    Ok(vec![output, row_by_row, of_queries, of_keys, of_values])
}

fn singular_values(bench: &mut Bench, columns: usize) -> Outputs {
    let gpu = &bench.recording.gpu().clone();
    let places = &bench.chunk(ROWS, 0)?;
    let ring = &Ring::new(gpu, Room { streams: 1, chunk: ROWS }, 1, columns, 30)?;
    let rows = bench.random([1, ROWS, columns])?;
    let affine = &bench.random([1, 2, columns])?;
    let centred = bench.zeros(rows.shape())?;
    ring.push(&mut bench.recording, places, &rows)?;
    let unconverged = &SingularValues { places, ring, affine }.record(&mut bench.recording, &centred)?;
    let subsets = &[(0..columns - 1).collect(), (1..columns).collect()];
    Ok(vec![centred, SubsetSingularValues { places, ring, subsets, unconverged }.record(&mut bench.recording)?])
}

fn gram_matrices(bench: &mut Bench) -> Outputs {
    let x = bench.random([1, 9, 5])?;
    let y = bench.random([1, 270, 5])?;
    let record = |&function: &Function| {
        let gram = bench.zeros([1, x.rows(), y.rows()])?;
        Gram::new(Kernel::new(function, 2.0), &x, &y).record(&mut bench.recording, &gram).map(|()| gram)
    };
    Function::ALL.iter().map(record).collect()
}

fn gram_product(bench: &mut Bench) -> Outputs {
    let x = bench.random([1, 270, 37])?;
    let y = bench.random([1, ROWS, 37])?;
    let weights = bench.random([1, ROWS, 18])?;
    Ok(vec![Gram::new(Kernel::new(Function::Gaussian, 4.0), &x, &y).product(&mut bench.recording, 0.5, &weights)?])
}

fn kan(bench: &mut Bench) -> Outputs {
    const INPUTS: usize = 6;
    let spline = Spline { grid: 5, order: 3 };
    let x = &bench.random([2, ROWS, INPUTS])?;
    let stored = bench.random([2, (2 + spline.bases()) * INPUTS, 9])?;
    let weights = KanWeights {
        base: stored.row_range(0, INPUTS)?,
        scale: stored.row_range(INPUTS, INPUTS)?,
        coefficients: stored.row_range(2 * INPUTS, spline.bases() * INPUTS)?,
    };
    let y = bench.zeros([2, ROWS, 9])?;
    let of_y = bench.random([2, ROWS, 9])?;
    let of_x = bench.zeros(x.shape())?;
    let of_weights = bench.zeros(stored.shape())?;
    let recording = &mut bench.recording;
    let layer = KanLayer { spline, x, combined: &spline.combine(recording, &weights)? };
    let basis = layer.forward_for_training(recording, &y)?;
    let (slices, of_combined) = layer.backward(recording, basis.as_ref(), 2, &of_y, &of_x)?;
    spline.combine_backward(recording, &weights, (slices, &of_combined), &of_weights)?;
    Ok(vec![y, of_x, of_weights])
}

/// A FiLM layer's matrices, or their gradients.
struct FilmMatrices {
    features: Matrix,
    attended: Matrix,
    film: Matrix,
    affine: Matrix,
    output: Matrix,
}

impl FilmMatrices {
    fn random(bench: &mut Bench) -> GpuResult<Self> {
        Ok(Self {
            features: bench.random([2, ROWS, 70])?,
            attended: bench.random([2, ROWS, 70])?,
            film: bench.random([2, ROWS, 144])?,
            affine: bench.random([2, 2, 70])?,
            output: bench.random([2, ROWS, 70])?,
        })
    }

    fn layer(&self) -> FilmNorm<'_> {
        let Self { features, attended, film, affine, output } = self;
        FilmNorm { features, attended, film: Some(film), affine, output }
    }

    fn all(self) -> [Matrix; 5] {
        [self.features, self.attended, self.film, self.affine, self.output]
    }
}

fn film_norm(bench: &mut Bench) -> Outputs {
    let values = FilmMatrices::random(bench)?;
    let gradients = FilmMatrices::random(bench)?;
    let saved = values.layer().forward_for_training(&mut bench.recording)?;
    values.layer().backward(&mut bench.recording, &saved, gradients.layer(), Slices::WHOLE)?;
    Ok([values.all(), gradients.all()].concat())
}

fn convolution(bench: &mut Bench) -> Outputs {
    let shape = Patches { signal: Signal { length: 9, lanes: 2, channels: 3 }, first: 1, taps: 2, stride: 2, count: 4 };
    let signal = bench.random([1, 5, 54])?;
    let [rows, columns] = shape.size(&signal);
    let size = [1, rows, columns];
    let patches = bench.zeros(size)?;
    let normalised = bench.zeros(size)?;
    let of_normalised = bench.zeros(size)?;
    let of_patches = bench.zeros(size)?;
    let pooled = bench.zeros([1, rows / 2, columns])?;
    let of_pooled = bench.random([1, rows / 2, columns])?;
    let affine = bench.random([1, 2, columns])?;
    let of_affine = bench.zeros([1, 2, columns])?;
    let of_signal = bench.zeros(signal.shape())?;

    let recording = &mut bench.recording;
    let norm = BatchNorm { x: &patches, affine: &affine, output: &normalised };
    let pool = MaxPool { size: 2, lanes: 2 };
    shape.forward(recording, &signal, &patches)?;
    let batch = norm.of_batch(recording)?;
    pool.forward(recording, &normalised, &pooled)?;
    pool.backward(recording, &normalised, &of_pooled, &of_normalised)?;
    norm.backward(recording, &batch, BatchNorm { x: &of_patches, affine: &of_affine, output: &of_normalised })?;
    shape.backward(recording, &of_signal, &of_patches)?;
    Ok(vec![pooled, of_affine, of_signal])
}

fn losses(bench: &mut Bench) -> Outputs {
    let shape = [1, ROWS, 9];
    let estimate = &bench.random(shape)?;
    let truth = &bench.random(shape)?;
    let weights = bench.random([1, 1, 9])?;
    let squares = bench.zeros(shape)?;
    let of_error = bench.zeros(shape)?;
    let of_sparsity = bench.zeros(shape)?;
    let of_discrepancy = bench.zeros(shape)?;
    let logits = bench.random([1, ROWS, 1])?;
    let labels = bench.random([1, ROWS, 1])?;
    let of_logits = bench.zeros([1, ROWS, 1])?;
    let positive_weights = Matrix::from_rows(bench.recording.gpu(), 9, &[0.3; 9])?;
    let ones = bench.zeros([1, 64, 4])?;

    let recording = &mut bench.recording;
    SquaredError { estimate, truth, weights: &positive_weights }.with_terms(recording, &squares)?;
    let errors = SquaredError { estimate, truth, weights: &weights }.with_gradient(recording, &of_error)?;
    let penalty = sparsity_penalty(recording, &squares, &of_sparsity, 0.15, 0.3)?;
    let entropy = cross_entropy(recording, &logits, &labels, &of_logits)?;
    let discrepancy = mean_discrepancy(recording, estimate, &of_discrepancy, 30, 0.5)?;
    Adam::record(recording, &weights, estimate)?.advance(0.1)?;
    multiply_adds(recording, &ones)?;
    Ok(vec![errors, of_error, penalty, of_sparsity, entropy, of_logits, discrepancy, of_discrepancy, weights, ones])
}
