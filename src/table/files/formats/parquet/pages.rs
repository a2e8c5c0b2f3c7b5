//! Checks of the sizes that a Parquet file claims, which the decoder would allocate on trust.

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;

/// The pages of one column of a row group, in a file of `file_bytes`.
pub fn checked(group: &dyn RowGroupReader, leaf: usize, file_bytes: u64) -> Result<Box<dyn PageReader>> {
    let column = group.metadata().column(leaf);
    let within = |bytes: i64| u64::try_from(bytes).is_ok_and(|bytes| bytes <= file_bytes);
    if !within(column.dictionary_page_offset().unwrap_or(column.data_page_offset()))
        || !within(column.compressed_size())
    {
        return Err(ParquetError::General("a column lies outside the file".into()));
    }
    let values_left = column.num_values().min(group.metadata().num_rows());
    Ok(Box::new(Checked { pages: group.get_column_page_reader(leaf)?, values_left }))
}

/// Pages that are refused if they claim more values than the column has.
struct Checked {
    pages: Box<dyn PageReader>,
    values_left: i64,
}

impl PageReader for Checked {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let page = self.pages.get_next_page()?;
        let plausible = match &page {
            Some(Page::DictionaryPage { buf, num_values, .. }) => *num_values as usize <= buf.len(),
            Some(page) => {
                self.values_left -= i64::from(page.num_values());
                self.values_left >= 0
            }
            None => self.values_left == 0,
        };
        if plausible { Ok(page) } else { Err(ParquetError::General("a column has the wrong number of values".into())) }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for Checked {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}
