// The two bands that attention's gradient passes through, each the epilogue of a product:
//
//   WEIGHTS  P[t, s]  = exp(query[t] · key[s] / √n - summary[t].x), or zero where t does not see s
//   else     dS[t, s] = P[t, s] (doutput[t] · value[s] - summary[t].x) / √n, in the place of P
//
// a, b: rows x n.  c: a band of rows x rows.
// summary: rows x 1 or 2; attention.wgsl's for P, and doutput[t] · output[t] for dS.
// lib/product.wgsl says what an invocation and a workgroup do.

struct Params {
    a: View,
    b: View,
    c: View,
    summary: View,
    across: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> a: array<vec4f>;
@group(0) @binding(2) var<storage> b: array<vec4f>;
@group(0) @binding(3) var<storage> summary: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> c: array<vec4f>;

const TRANSPOSE_A = 0u;
const TRANSPOSE_B = 1u;
const BAND_A = 0u;
const BAND_C = 1u;

fn finish(cell: Cell, slice: u32, sum: vec4f) {
    let index = at(params.c, cell.part, cell.row, cell.quad - band_start(params.c, cell.row));
    let known = summary[at(params.summary, cell.part, cell.row, 0)];
    let scale = inverseSqrt(f32(params.a.columns));
    if WEIGHTS == 1 {
        let lag = vec4u(cell.row - 4 * cell.quad) - vec4u(0, 1, 2, 3);
        c[index] = select(vec4f(), decay(sum * scale - known.x), lag <= vec4u(u32(known.y)));
    } else {
        c[index] *= (sum - known.x) * scale;
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    product(group, local, params.across, 1);
}
