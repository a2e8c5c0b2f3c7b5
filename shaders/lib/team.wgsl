// A team is TEAM adjacent invocations that share one job. A workgroup holds whole teams.
//! share GPU_TEAM

const GPU_TEAM = 16u;
const TEAM = select(GPU_TEAM, 1, NATIVE);
// The quads from one that a member takes to its next.
const TEAM_STEP = TEAM * LANE_QUADS;

// One invocation of a team.
struct Member {
    // The number of its team among all of the dispatch.
    job: u32,
    // Its number within the team, and within the workgroup.
    lane: u32,
    local: u32,
}

var<workgroup> exchanged: array<vec4f, GROUP>;

fn member_of(group: vec3u, local: u32) -> Member {
    return Member(invocation_number(group, local) / TEAM, local % TEAM, local);
}

// Puts each invocation's `value` in `exchanged`. The whole workgroup must call it, and so all that follows here.
fn exchange(local: u32, value: vec4f) {
    workgroupBarrier();
    exchanged[local] = value;
    workgroupBarrier();
}

// The sum of `count` exchanged values, `step` apart.
fn exchanged_sum(first: u32, step: u32, count: u32) -> vec4f {
    var sum = exchanged[first];
    for (var i = 1u; i < count; i++) {
        sum += exchanged[first + i * step];
    }
    return sum;
}

// The sum of the team's values, lane by lane.
fn team_sum(member: Member, value: vec4f) -> vec4f {
    exchange(member.local, value);
    return exchanged_sum(member.local - member.lane, 1, TEAM);
}

// The largest value of the team, lane by lane.
fn team_max(member: Member, value: vec4f) -> vec4f {
    exchange(member.local, value);
    var largest = value;
    for (var lane = 0u; lane < TEAM; lane++) {
        largest = max(largest, exchanged[member.local - member.lane + lane]);
    }
    return largest;
}
