// Nothing but fused multiply-adds, to find a device's ceiling. An invocation does `rounds` of 16 on each of three quads.
//
// values: rows x 4, read at the start and written at the end so that nothing can be left out.

struct Params {
    values: View,
    rounds: u32,
    factor: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> values: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = at_cell(params.values, cell_of(params.values, group, local));
    let factor = vec4f(params.factor);
    var chains = array(values[index], values[index] + 1, values[index] + 2);
    for (var round = 0u; round < params.rounds; round++) {
        for (var i = 0u; i < 16; i++) {
            chains = array(fma(chains[0], factor, factor), fma(chains[1], factor, factor), fma(chains[2], factor, factor));
        }
    }
    values[index] = chains[0] + chains[1] + chains[2];
}
