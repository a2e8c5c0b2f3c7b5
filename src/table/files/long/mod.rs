//! Long tables, which have a row for each time and tag, read as if they had a column for each tag.
//!
//! [`shape`] finds the columns and the tags, and [`pivot`] gathers the entries of each time into a row.

mod pivot;
mod shape;

use pivot::Pivot;
use shape::Shape;
pub use shape::is_header;

use super::source::{Opened, Opener};
use super::{Columns, ReadOptions};
use crate::table::names::{list, quote};
use crate::table::{Problem, TableError};

/// The wide form of a table, and of the way to open it `again`. A table that is wide already is left as it is.
pub fn widen<'a>(
    mut opened: Opened,
    again: Option<Opener<'a>>,
    live: bool,
    options: &'a ReadOptions,
) -> Result<(Opened, Option<Opener<'a>>), TableError> {
    let Some(mut shape) = Shape::find(&opened.head, options)? else { return Ok((opened, again)) };
    match (&again, &options.columns) {
        (Some(again), _) => shape.survey(again)?,
        (None, Columns::Named(names)) if live => shape.expect(names.iter().chain(&options.label))?,
        (None, _) if live => return Err(Problem::LongLive(shape.tag_name).into()),
        (None, _) => {}
    }
    let mut notes = std::mem::take(&mut opened.head.notes);
    notes.push(format!("read as a long table, with a sensor for each tag in column {}", quote(&shape.tag_name)));
    notes.extend((!shape.unused.is_empty()).then(|| format!("left out of the long table: {}", list(&shape.unused))));
    let pivot = move |opened: Opened| {
        let (mut pivot, mut notes) = (Pivot::new(opened.source, shape.clone(), live), Vec::new());
        pivot.prepare(&mut notes)?;
        let mut wide = Opened::sampled(&pivot.header(), pivot, live, options.decimal)?;
        wide.head.notes.splice(..0, notes);
        wide.head.points_in_doubt = opened.head.points_in_doubt;
        Ok(wide)
    };
    let mut wide: Opened = pivot(opened)?;
    wide.head.notes.splice(..0, notes);
    Ok((wide, again.map(|again| Box::new(move || pivot(again()?)) as Opener)))
}
