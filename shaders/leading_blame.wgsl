// Keeps, for each row, the contributions of the chart that leads so far. So only one row of them is read back.
//
//   ratio = min(statistic / limit, gate / gate_limit) / allowance[mode]
//
// A preferred chart whose ratio exceeds 1 leads any other. Among equals the higher ratio leads, and then the earlier.
//
// statistics, modes: rows x at most 4.  allowances: a row for each mode.  contributions, blame: rows x sensors.
// earlier_leads, leads: rows x 2, whether the leader is such a preferred chart, and its ratio.
// An invocation does one quad of the blame.

struct Params {
    statistics: View,
    modes: View,
    allowances: View,
    contributions: View,
    earlier_leads: View,
    leads: View,
    blame: View,
    column: u32,
    gate_column: u32,
    mode_column: u32,
    limit: f32,
    gate_limit: f32,
    // The ratio above which the chart is preferred.
    preferred_above: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> statistics: array<vec4f>;
@group(0) @binding(2) var<storage> modes: array<vec4f>;
@group(0) @binding(3) var<storage> allowances: array<vec4f>;
@group(0) @binding(4) var<storage> contributions: array<vec4f>;
@group(0) @binding(5) var<storage> earlier_leads: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> leads: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> blame: array<vec4f>;

const HIGHEST_RATIO = 1e30;

fn ratio_at(row: u32) -> f32 {
    let own = statistics[at(params.statistics, 0, row, 0)];
    let named_mode = modes[at(params.modes, 0, row, 0)][params.mode_column];
    let mode = u32(clamp(named_mode, 0, f32(params.allowances.rows - 1)));
    let allowance = allowances[at(params.allowances, 0, mode, 0)].x;
    return min(min(own[params.column] / params.limit, own[params.gate_column] / params.gate_limit) / allowance, HIGHEST_RATIO);
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.blame, group, local);
    if cell.row >= params.blame.rows {
        return;
    }
    let ratio = ratio_at(cell.row);
    let own = vec4f(f32(ratio > params.preferred_above), ratio, 0, 0);
    var lead = earlier_leads[at(params.earlier_leads, 0, cell.row, 0)];
    if (own.x > lead.x) | ((own.x == lead.x) & (own.y > lead.y)) {
        lead = own;
        blame[at_cell(params.blame, cell)] = contributions[at_cell(params.contributions, cell)];
    }
    if cell.quad == 0 {
        leads[at(params.leads, 0, cell.row, 0)] = lead;
    }
}
