// On a software adapter a load costs as much when all invocations want the same quad. So where a whole workgroup wants
// the same four quads, each invocation loads number `local % 4`, and the subgroup's first four pass theirs to all.

const SHUFFLE = true;

// The whole workgroup must call it.
fn from_four(own: vec4f) -> mat4x4f {
    return mat4x4f(subgroupShuffle(own, 0u), subgroupShuffle(own, 1u), subgroupShuffle(own, 2u), subgroupShuffle(own, 3u));
}
