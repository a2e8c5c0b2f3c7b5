//! Writing a file so that it is either whole or not there.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file being written. It takes the place of any earlier one only on [`commit`](Self::commit).
pub struct Draft {
    file: BufWriter<File>,
    /// The temporary name and the final one. A pipe or a device has none, and is written as it is.
    names: Option<(tempfile::TempPath, PathBuf)>,
}

impl Draft {
    /// Starts a file that is to be `path`, or what `path` links to, and to keep an earlier file's permissions.
    pub fn new(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let earlier = fs::metadata(path).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return Ok(Self { file: BufWriter::new(File::options().write(true).open(path)?), names: None });
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        // tempfile's own files are private to their owner, which would keep a model from the service that loads it.
        let create = |path: &Path| File::create_new(path);
        let made = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create);
        let (file, name) = made.map(NamedTempFile::into_parts)?;
        earlier.map_or(Ok(()), |earlier| file.set_permissions(earlier.permissions()))?;
        Ok(Self { file: BufWriter::with_capacity(1 << 16, file), names: Some((name, path)) })
    }

    /// Writes all of a file.
    pub fn write_whole(path: impl AsRef<Path>, contents: &[u8]) -> io::Result<()> {
        let mut draft = Self::new(path)?;
        draft.write_all(contents)?;
        draft.commit()
    }

    /// Puts the file on the disk and gives it its name.
    pub fn commit(mut self) -> io::Result<()> {
        self.file.flush()?;
        let Some((name, path)) = self.names else { return Ok(()) };
        self.file.get_ref().sync_all()?;
        drop(self.file);
        Ok(name.persist(path)?)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
