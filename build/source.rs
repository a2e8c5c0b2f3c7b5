//! Shader files and the directives in their `//!` lines, which docs/extending.md lists.

use std::collections::BTreeMap;
use std::path::Path;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::Result;

/// Where a kernel runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Gpu,
    Native,
}

/// One way of cutting up a kernel's work: a choice of constants, and of libraries that depend on them.
#[derive(Clone, Default)]
pub struct Shape {
    pub name: String,
    pub backends: Vec<Backend>,
    pub constants: BTreeMap<String, u32>,
    includes: Vec<String>,
}

/// A kernel in `shaders/`, or a library in `shaders/lib/`.
#[derive(Default)]
pub struct File {
    pub name: String,
    /// From the root of the crate.
    pub path: String,
    pub is_kernel: bool,
    pub shapes: Vec<Shape>,
    /// The constants that the host needs too.
    pub shared: Vec<String>,
    text: String,
    includes: Vec<String>,
    only: Option<Backend>,
}

/// A kernel with one shape on one back end, parsed and validated.
pub struct Variant<'a> {
    /// The constants that stand before the files.
    pub prelude: String,
    /// The kernel, then all that it includes.
    pub files: Vec<&'a File>,
    pub lanes: u32,
    pub module: naga::Module,
    pub info: ModuleInfo,
}

/// Every file, by name.
pub struct Sources(pub BTreeMap<String, File>);

impl Sources {
    /// Reads the kernels in `folder`, and the libraries in its `lib`.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut files = BTreeMap::new();
        for (folder, is_kernel) in [(folder.to_owned(), true), (folder.join("lib"), false)] {
            for entry in std::fs::read_dir(folder).map_err(|cause| cause.to_string())?.flatten() {
                let path = entry.path();
                if path.extension().is_none_or(|ending| ending != "wgsl") {
                    continue;
                }
                let text = std::fs::read_to_string(&path).map_err(|cause| cause.to_string())?;
                let file = File::parse(&path, text, is_kernel)?;
                if let Some(twin) = files.insert(file.name.clone(), file) {
                    return Err(format!("a kernel and a library are both called {}", twin.name));
                }
            }
        }
        Ok(Self(files))
    }

    /// `kernel`, and every library that it or `shape` includes, each once.
    fn gather<'a>(&'a self, kernel: &'a File, shape: &Shape) -> Result<Vec<&'a File>> {
        let mut files = vec![kernel];
        let mut wanted = [&kernel.includes[..], &shape.includes, &["view".to_owned()]].concat();
        while !wanted.is_empty() {
            let name = wanted.remove(0);
            let file = self.0.get(&name).ok_or(format!("{}: there is no shaders/lib/{name}.wgsl", kernel.path))?;
            if files.iter().all(|other| other.name != name) {
                files.push(file);
                wanted.extend(file.includes.iter().cloned());
            }
        }
        Ok(files)
    }

    /// The file that lists the kernel's shapes: itself, or else the first library that has any.
    pub fn shaping<'a>(&'a self, kernel: &'a File) -> Result<Option<&'a File>> {
        Ok(self.gather(kernel, &Shape::default())?.into_iter().find(|file| !file.shapes.is_empty()))
    }

    /// The kernel in this shape, if it has it on this back end.
    pub fn variant<'a>(&'a self, kernel: &'a File, shape: &Shape, backend: Backend) -> Result<Option<Variant<'a>>> {
        if kernel.only.is_some_and(|only| only != backend) || !shape.backends.contains(&backend) {
            return Ok(None);
        }
        let is_native = backend == Backend::Native;
        let mut constants = shape.constants.clone();
        let lanes = *constants.entry("LANES".to_owned()).or_insert(4);
        if is_native {
            constants.insert("GROUP".to_owned(), 1);
        }
        constants.entry("GROUP".to_owned()).or_insert(64);
        let mut prelude = format!("const NATIVE = {is_native};\n");
        prelude.extend(constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n")));

        let files = self.gather(kernel, shape)?;
        // The kernel comes first, so that an error has its line's number.
        let text = files.iter().map(|file| file.text.as_str()).collect::<String>() + &prelude;
        let failure = |message: String| format!("{} with its includes: {message}", kernel.path);
        let module = naga::front::wgsl::parse_str(&text).map_err(|error| failure(error.emit_to_string(&text)))?;
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
        let info = validator.validate(&module).map_err(|error| failure(error.emit_to_string(&text)))?;
        Ok(Some(Variant { prelude, files, lanes, module, info }))
    }
}

impl File {
    pub fn parse(path: &Path, text: String, is_kernel: bool) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut file = Self { name, path: path.to_string_lossy().replace('\\', "/"), is_kernel, ..Self::default() };
        for line in text.lines().filter_map(|line| line.strip_prefix("//! ")) {
            file.apply_directive(line).ok_or_else(|| {
                format!("{}: `//! {line}` is not a directive; use include, shape, only or share", path.display())
            })?;
        }
        Ok(Self { text, ..file })
    }

    /// Takes in one `//!` line, or gives `None` if it is no directive.
    fn apply_directive(&mut self, line: &str) -> Option<()> {
        let (directive, rest) = line.split_once(' ')?;
        let words = rest.split_whitespace().map(str::to_owned);
        match directive {
            "include" => self.includes.extend(words),
            "share" => self.shared.extend(words),
            "only" => self.only = Some(Backend::parse(rest)?),
            "shape" => self.shapes.push(Shape::parse(rest)?),
            _ => return None,
        }
        Some(())
    }
}

impl Shape {
    /// The shape of a kernel that lists none.
    pub fn plain() -> Self {
        Self { name: "Plain".to_owned(), backends: vec![Backend::Gpu, Backend::Native], ..Self::default() }
    }

    /// Reads `Name (gpu, cpu): CONSTANT = 4, include library`.
    fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once(" (")?;
        let (backends, settings) = rest.split_once("):")?;
        let backends = backends.split(',').map(Backend::parse).collect::<Option<_>>()?;
        let mut shape = Self { name: name.to_owned(), backends, ..Self::default() };
        for setting in settings.split(',').map(str::trim) {
            if let Some(library) = setting.strip_prefix("include ") {
                shape.includes.push(library.to_owned());
            } else {
                let (constant, value) = setting.split_once(" = ")?;
                shape.constants.insert(constant.to_owned(), value.parse().ok()?);
            }
        }
        Some(shape)
    }
}

impl Backend {
    fn parse(word: &str) -> Option<Self> {
        match word.trim() {
            "gpu" => Some(Self::Gpu),
            "cpu" => Some(Self::Native),
            _ => None,
        }
    }
}
