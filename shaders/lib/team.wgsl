// A team is TEAM adjacent invocations, a power of two, that share one job. A workgroup of GROUP holds whole teams.

struct Member {
    job: u32,
    lane: u32,
    local: u32,
}

var<workgroup> team_values: array<vec4f, GROUP>;

fn member_of(group: vec3u, local: u32) -> Member {
    return Member((workgroup_number(group) * GROUP + local) / TEAM, local % TEAM, local);
}

// Shows `value` to the team, and returns where the team's values begin. The whole workgroup must call it.
fn share_with_team(member: Member, value: vec4f) -> u32 {
    workgroupBarrier();
    team_values[member.local] = value;
    workgroupBarrier();
    return member.local - member.lane;
}

fn team_sum(member: Member, value: vec4f) -> vec4f {
    if TEAM == 1 {
        return value;
    }
    let first = share_with_team(member, value);
    var sum = vec4f();
    for (var lane = 0u; lane < TEAM; lane++) {
        sum += team_values[first + lane];
    }
    return sum;
}

fn team_max(member: Member, value: f32) -> f32 {
    var highest = value;
    if TEAM > 1 {
        let first = share_with_team(member, vec4f(value));
        for (var lane = 0u; lane < TEAM; lane++) {
            highest = max(highest, team_values[first + lane].x);
        }
    }
    return highest;
}
