// The two bands that attention's gradient passes through, each the epilogue of a product:
//
//   WEIGHTS  P[t, s]  = exp(query[t] · key[s] / √n - summary[t].x), or zero where t does not see s
//   else     dS[t, s] = P[t, s] (doutput[t] · value[s] - summary[t].x) / √n, in the place of P
//
// a, b: rows x n.  c: a band of rows x rows.
// summary: rows x 1 or 2; attention's for P, and doutput[t] · output[t] for dS.
// lib/product.wgsl says what an invocation and a workgroup do.
//! include product softmax
//! only gpu

struct Params {
    job: Job,
    summary: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> a: array<vec4f>;
@group(0) @binding(2) var<storage> b: array<vec4f>;
@group(0) @binding(3) var<storage> summary: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> c: array<vec4f>;

override WEIGHTS: bool;

const BAND_C = true;

fn load_a(index: u32) -> vec4f {
    return a[index];
}

fn load_b(index: u32) -> vec4f {
    return b[index];
}

fn finish(cell: Cell, slice: u32, sum: vec4f) {
    let index = at(job.c, cell.part, cell.row, cell.quad - band_start(cell.row));
    let of_query = summary[at(params.summary, cell.part, cell.row, 0)];
    let scale = inverseSqrt(f32(job.a.columns));
    if WEIGHTS {
        let lag = vec4u(cell.row - 4 * cell.quad) - lane_numbers();
        c[index] = share_of(sum * scale, of_query.xxxx, lag <= vec4u(u32(of_query.y)));
    } else {
        c[index] = score_gradient(c[index], sum, of_query.xxxx) * scale;
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    job = params.job;
    product(workgroup_number(group), group.z, local);
}
