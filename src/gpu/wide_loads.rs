//! Loading a quad as two 64-bit words. Lavapipe pays for each word of each invocation whatever its width, so this
//! halves the cost of a load there. The values are the same, bit for bit.

const UNPACK: &str = "
fn unpack_quad(words: vec2<u64>) -> vec4f {
    return bitcast<vec4f>(vec4u(u32(words.x), u32(words.x >> 32), u32(words.y), u32(words.y >> 32)));
}";

/// The WGSL `text` with each of its read-only arrays of quads declared and read as words.
pub(super) fn widen(text: &str) -> String {
    let (mut buffers, mut code) = (Vec::new(), String::new());
    for line in text.lines().filter_map(|line| line.split("//").next()) {
        let buffer = line.split_once("var<storage> ").and_then(|(_, rest)| rest.strip_suffix(": array<vec4f>;"));
        buffers.extend(buffer);
        code += &line.replacen("vec4f", "vec2<u64>", usize::from(buffer.is_some()));
        code.push('\n');
    }
    // For each open bracket, whether it indexes one of the buffers.
    let (mut open, mut widened) = (Vec::new(), String::new());
    for piece in code.split_inclusive(['[', ']']) {
        if let Some(before) = piece.strip_suffix('[') {
            let start = before.trim_end_matches(|c: char| c.is_alphanumeric() || "_.".contains(c)).len();
            let loads = buffers.contains(&&before[start..]);
            open.push(loads);
            widened.extend([&piece[..start], if loads { "unpack_quad(" } else { "" }, &piece[start..]]);
        } else {
            widened.extend([piece, if open.pop() == Some(true) { ")" } else { "" }]);
        }
    }
    widened + UNPACK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loads_from_read_only_quads_change() {
        let text = "var<storage> a: array<vec4f>;\nvar<storage, read_write> c: array<vec4f>;\n// a[0, 1)\n\
                    c[i] = a[u32(a[j[0]].x)] + spline.a[0] + data[1];";
        let expected = "var<storage> a: array<vec2<u64>>;\nvar<storage, read_write> c: array<vec4f>;\n\n\
                        c[i] = unpack_quad(a[u32(unpack_quad(a[j[0]]).x)]) + spline.a[0] + data[1];\n";
        assert_eq!(widen(text), format!("{expected}{UNPACK}"));
    }
}
