//! Small cases that reach the kernels' shapes, and the gradients, which no score would show to be wrong.

use super::inputs::Bench;
use crate::gpu::GpuResult;
use crate::kernels::*;

type Outputs = GpuResult<Vec<Matrix>>;

/// The rows of most cases: several tiles, and part of another.
const ROWS: usize = 75;

pub(super) struct Case {
    pub name: String,
    /// Records it, and gives the matrices to compare.
    pub record: Box<dyn Fn(&mut Bench) -> Outputs>,
}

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
    cases
}

impl Bench {
    fn new_run(&self) -> GpuResult<Places> {
        let places = Places::new(self.recording.gpu(), ROWS, 1)?;
        places.follow(0).map(|()| places)
    }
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
    let (of_b, of_bias) = (of_b_and_bias.row_range(0, 37)?, of_b_and_bias.row_range(37, 1)?);
    let first = Matmul::new(&a, &c).transpose_a().with_column_sums(&of_bias).tile(tile);
    let second = Matmul::new(&c, &b).transpose_b().accumulate().tile(tile);
    record_in_pairs(&mut bench.recording, &[first.into(&of_b), second.into(&of_a)])?;
    Ok(vec![c, of_a, of_b_and_bias])
}

fn attention(bench: &mut Bench, tile: Tile) -> Outputs {
    let shape = [2, ROWS, 70];
    let [queries, keys, values, incoming] =
        [bench.random(shape)?, bench.random(shape)?, bench.random(shape)?, bench.random(shape)?];
    let [output, alone, dq, dk, dv] =
        [bench.zeros(shape)?, bench.zeros(shape)?, bench.zeros(shape)?, bench.zeros(shape)?, bench.zeros(shape)?];
    let attention =
        Attention { places: &bench.new_run()?, queries: &queries, keys: &keys, values: &values, context: 41 };
    attention.forward(&mut bench.recording, &alone, Some(AttentionShape::ROWS))?;
    let summary = attention.forward(&mut bench.recording, &output, Some(AttentionShape::SHARED))?;
    attention.backward(&mut bench.recording, [&output, &summary, &incoming], [&dq, &dk, &dv], Some(tile))?;
    Ok(vec![output, alone, dq, dk, dv])
}

fn singular_values(bench: &mut Bench, columns: usize) -> Outputs {
    let gpu = &bench.recording.gpu().clone();
    let places = &bench.new_run()?;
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
    let (x, y) = (bench.random([1, 9, 5])?, bench.random([1, 270, 5])?);
    let record = |&function: &Function| {
        let gram = bench.zeros([1, x.rows(), y.rows()])?;
        Gram::new(Kernel::new(function, 2.0), &x, &y).record(&mut bench.recording, &gram).map(|()| gram)
    };
    Function::ALL.iter().map(record).collect()
}

fn gram_product(bench: &mut Bench) -> Outputs {
    let (x, y) = (bench.random([1, 270, 37])?, bench.random([1, ROWS, 37])?);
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
    let (y, dy) = (bench.zeros([2, ROWS, 9])?, bench.random([2, ROWS, 9])?);
    let (dx, dweights) = (bench.zeros(x.shape())?, bench.zeros(stored.shape())?);
    let recording = &mut bench.recording;
    let layer = KanLayer { spline, x, combined: &spline.combine(recording, &weights)? };
    let basis = layer.forward_for_training(recording, &y)?;
    let (slices, dcombined) = layer.backward(recording, basis.as_ref(), 2, &dy, &dx)?;
    spline.combine_backward(recording, &weights, (slices, &dcombined), &dweights)?;
    Ok(vec![y, dx, dweights])
}

fn film_norm(bench: &mut Bench) -> Outputs {
    let shapes = [[2, ROWS, 70], [2, ROWS, 70], [2, ROWS, 144], [2, 2, 70], [2, ROWS, 70]];
    let mut matrices = || shapes.iter().map(|&shape| bench.random(shape)).collect::<Outputs>();
    let (values, gradients) = (matrices()?, matrices()?);
    fn layer(of: &[Matrix]) -> FilmNorm<'_> {
        FilmNorm { features: &of[0], attended: &of[1], film: Some(&of[2]), affine: &of[3], output: &of[4] }
    }
    let saved = layer(&values).forward_for_training(&mut bench.recording)?;
    layer(&values).backward(&mut bench.recording, &saved, layer(&gradients), Slices::WHOLE)?;
    Ok([values, gradients].concat())
}

fn convolution(bench: &mut Bench) -> Outputs {
    let shape = Patches { signal: Signal { length: 9, lanes: 2, channels: 3 }, first: 1, taps: 2, stride: 2, count: 4 };
    let signal = bench.random([1, 5, 54])?;
    let [rows, columns] = shape.size(&signal);
    let size = [1, rows, columns];
    let [patches, normalised, dnormalised, dpatches] =
        [bench.zeros(size)?, bench.zeros(size)?, bench.zeros(size)?, bench.zeros(size)?];
    let (pooled, dpooled) = (bench.zeros([1, rows / 2, columns])?, bench.random([1, rows / 2, columns])?);
    let (affine, daffine) = (bench.random([1, 2, columns])?, bench.zeros([1, 2, columns])?);
    let dsignal = bench.zeros(signal.shape())?;

    let recording = &mut bench.recording;
    let norm = BatchNorm { x: &patches, affine: &affine, output: &normalised };
    let pool = MaxPool { size: 2, lanes: 2 };
    shape.forward(recording, &signal, &patches)?;
    let batch = norm.of_batch(recording)?;
    pool.forward(recording, &normalised, &pooled)?;
    pool.backward(recording, &normalised, &dpooled, &dnormalised)?;
    norm.backward(recording, &batch, BatchNorm { x: &dpatches, affine: &daffine, output: &dnormalised })?;
    shape.backward(recording, &dsignal, &dpatches)?;
    Ok(vec![pooled, daffine, dsignal])
}

fn losses(bench: &mut Bench) -> Outputs {
    let shape = [1, ROWS, 9];
    let (estimate, truth, weights) = (&bench.random(shape)?, &bench.random(shape)?, bench.random([1, 1, 9])?);
    let [squares, of_error, of_sparsity, of_discrepancy] =
        [bench.zeros(shape)?, bench.zeros(shape)?, bench.zeros(shape)?, bench.zeros(shape)?];
    let (logits, labels, of_logits) =
        (bench.random([1, ROWS, 1])?, bench.random([1, ROWS, 1])?, bench.zeros([1, ROWS, 1])?);
    let thirds = Matrix::from_rows(bench.recording.gpu(), 9, &[0.3; 9])?;
    let ones = bench.zeros([1, 64, 4])?;

    let recording = &mut bench.recording;
    SquaredError { estimate, truth, weights: &thirds }.with_terms(recording, &squares)?;
    let errors = SquaredError { estimate, truth, weights: &weights }.with_gradient(recording, &of_error)?;
    let penalty = sparsity_penalty(recording, &squares, &of_sparsity, 0.15, 0.3)?;
    let entropy = cross_entropy(recording, &logits, &labels, &of_logits)?;
    let discrepancy = mean_discrepancy(recording, estimate, &of_discrepancy, 30, 0.5)?;
    Adam::record(recording, &weights, estimate)?.advance(0.1)?;
    multiply_adds(recording, &ones)?;
    Ok(vec![errors, of_error, penalty, of_sparsity, entropy, of_logits, discrepancy, of_discrepancy, weights, ones])
}
