//! Writing a file so that it is either whole or not there.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

const BUFFER_BYTES: usize = 1 << 16;

/// A file being written. It takes the place of any earlier one only on [`commit`](Self::commit).
pub struct Draft {
    file: BufWriter<File>,
    /// `None` for a pipe or a device, which is written as it is.
    renaming: Option<Renaming>,
}

/// The name that a file has while it is written, and the one that it is to get.
struct Renaming {
    temporary: TempPath,
    destination: PathBuf,
}

impl Draft {
    /// Starts a file that is to be `path`, or what `path` links to, and to keep an earlier file's permissions.
    pub fn new(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let earlier = fs::metadata(path).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return Ok(Self { file: BufWriter::new(File::options().write(true).open(path)?), renaming: None });
        }
        let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = destination.parent().unwrap_or(&destination);
        // tempfile's own files are private to their owner, which would keep a model from the service that loads it.
        let create = |path: &Path| File::create_new(path);
        let (file, temporary) = tempfile::Builder::new().make_in(folder, create)?.into_parts();
        if let Some(earlier) = earlier {
            file.set_permissions(earlier.permissions())?;
        }
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
            renaming: Some(Renaming { temporary, destination }),
        })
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
        let Some(Renaming { temporary, destination }) = self.renaming else { return Ok(()) };
        self.file.get_ref().sync_all()?;
        drop(self.file);
        Ok(temporary.persist(destination)?)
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
