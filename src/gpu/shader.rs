//! A kernel as the build describes it, and one dispatch of it.

use super::{Buffer, native};

/// One shape of a kernel: one way to cut up its work. Its uniform `params` is binding 0, and its buffers follow.
pub(crate) struct Shader {
    /// The name of its file, for errors and profiles.
    pub name: &'static str,
    pub shape: &'static str,
    /// For each buffer, whether the kernel may write it.
    pub written: &'static [bool],
    /// What a GPU runs, if it has this shape.
    pub wgsl: Option<Wgsl>,
    /// What the `cpu` adapter runs, if it has this shape.
    pub native: Option<fn(&native::Work)>,
}

/// The WGSL of one shape.
pub(crate) struct Wgsl {
    /// Its constants, its own file and those that it includes.
    pub pieces: &'static [&'static str],
    pub workgroup_size: usize,
}

/// A kernel as a GPU's driver is given it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShaderSource {
    /// The kernel's file in `shaders/`.
    pub name: &'static str,
    /// The shape, among those that the kernel lists.
    pub shape: &'static str,
    /// The value of each of its `override`s, if it has been compiled.
    pub overrides: Vec<(&'static str, u32)>,
    /// The whole WGSL text.
    pub text: String,
}

/// Every shape that a GPU can be given, of every kernel.
pub fn every_shader() -> Vec<ShaderSource> {
    let source = |&Shader { name, shape, ref wgsl, .. }: &Shader| {
        Some(ShaderSource { name, shape, overrides: Vec::new(), text: wgsl.as_ref()?.pieces.concat() })
    };
    super::shaders::ALL.iter().copied().flatten().filter_map(source).collect()
}

/// How much of a kernel to run, in each of several parts. On the `cpu` adapter a workgroup is one invocation.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    count: usize,
    counts_workgroups: bool,
    pub(super) parts: usize,
}

impl Grid {
    /// At least `count` invocations for each part.
    pub fn invocations(count: usize, parts: usize) -> Self {
        Self { count, counts_workgroups: false, parts }
    }

    /// `count` workgroups for each part.
    pub fn workgroups(count: usize, parts: usize) -> Self {
        Self { count, counts_workgroups: true, parts }
    }

    /// The workgroups in a part.
    pub(super) fn of_size(self, workgroup_size: usize) -> usize {
        if self.counts_workgroups { self.count } else { self.count.div_ceil(workgroup_size) }
    }
}

/// A kernel with its arguments. The generated `Arguments` of `gpu::shaders` make these.
pub(crate) struct Dispatch {
    pub shader: &'static Shader,
    /// The words of its `Params`.
    pub params: Vec<u32>,
    /// Constants to a GPU's compiler, and variables to the `cpu` adapter.
    pub overrides: Vec<(&'static str, u32)>,
    pub buffers: Vec<Buffer>,
    pub grid: Grid,
}
