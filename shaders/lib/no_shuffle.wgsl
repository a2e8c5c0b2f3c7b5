// Takes the place of shuffle.wgsl, which compiles only for a device with subgroups.

const SHUFFLE = false;

// Never called.
fn from_four(own: vec4f) -> mat4x4f {
    return mat4x4f();
}
