//! Column names: matching them whatever their case or padding, and quoting them in messages.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use wildmatch::WildMatch;

use super::Problem;

/// How alike a name must be to a wrong one to be offered in its place, from 0 to 1.
const LEAST_SIMILARITY: f64 = 0.7;
/// The characters of a name that are compared for that, which bounds the time that it takes.
const COMPARED_CHARACTERS: usize = 200;
/// The characters of a file's text that a message shows.
const QUOTED_CHARACTERS: usize = 60;
/// The names that a message lists.
const LISTED_NAMES: usize = 12;

/// The form in which names are compared.
pub(super) fn key(name: &str) -> String {
    let is_one_word = name.bytes().all(|byte| byte.is_ascii_graphic());
    if is_one_word {
        name.to_ascii_lowercase()
    } else {
        name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
    }
}

/// Refuses names that could not be told apart later.
pub(super) fn check_distinct(names: &[String]) -> Result<(), Problem> {
    let mut seen = HashSet::new();
    match names.iter().find(|name| !seen.insert(key(name))) {
        Some(name) => Err(Problem::DuplicateName(name.clone())),
        None => Ok(()),
    }
}

/// The position in `present` of each name in `wanted`.
pub(crate) fn find(present: &[String], wanted: &[String]) -> Result<Vec<usize>, Problem> {
    Ok(find_all_but(present, wanted, 0)?.into_iter().flatten().collect())
}

/// How many of a model's `sensors` may be gone from data that it scores. With more, the file is likely the wrong one.
pub(super) fn most_missing(sensors: &[String]) -> usize {
    (sensors.len() / 4).max(1).min(sensors.len().saturating_sub(1))
}

/// As [`find`], but up to `most_missing` of the names may be missing.
pub(super) fn find_all_but(
    present: &[String],
    wanted: &[String],
    most_missing: usize,
) -> Result<Vec<Option<usize>>, Problem> {
    let mut by_key: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, name) in present.iter().enumerate() {
        by_key.entry(key(name)).or_default().push(position);
    }
    let position_of = |name: &String| {
        match by_key.get(&key(name)).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[only]) => Ok(Some(only)),
            // Case decides only where it must, as between a time `t` and a temperature `T`.
            Some(several) => {
                let exact: Vec<usize> = several.iter().copied().filter(|&at| present[at] == name.trim()).collect();
                if let [only] = exact[..] { Ok(Some(only)) } else { Err(Problem::DuplicateName(name.clone())) }
            }
        }
    };
    let found: Vec<Option<usize>> = wanted.iter().map(position_of).collect::<Result<_, _>>()?;
    let missing = absent(wanted, &found);
    if missing.len() <= most_missing {
        Ok(found)
    } else {
        Err(Problem::MissingColumns { missing, present: present.to_vec() })
    }
}

/// The position of each name in `wanted` among the distinct names that are `present`, if it is there.
pub(crate) fn positions_of(present: &[String], wanted: &[String]) -> Vec<Option<usize>> {
    find_all_but(present, wanted, usize::MAX).unwrap_or_else(|_| vec![None; wanted.len()])
}

/// The names in `wanted` that were not `found`.
pub(super) fn absent(wanted: &[String], found: &[Option<usize>]) -> Vec<String> {
    wanted.iter().zip(found).filter(|(_, found)| found.is_none()).map(|(name, _)| name.clone()).collect()
}

/// The note on a model's sensors that are `gone` from the data.
pub(super) fn gone_note(gone: &[String]) -> String {
    format!("no column is called {}; scoring goes on with the others, and a sensor event will say so", list(gone))
}

/// The position of the name `pattern` among those `present`, or else of all that fit it as one with wildcards.
pub(crate) fn matching(pattern: &str, present: &[String]) -> Result<Vec<usize>, super::TableError> {
    Ok(matching_among(pattern, present, |_| true)?)
}

/// As [`matching`], with wildcards that fit only the positions that are `eligible`.
pub(super) fn matching_among(
    pattern: &str,
    present: &[String],
    eligible: impl Fn(usize) -> bool,
) -> Result<Vec<usize>, Problem> {
    find(present, &[pattern.to_owned()]).or_else(|problem| {
        let wildcards = WildMatch::new(&key(pattern));
        let fits = |&position: &usize| eligible(position) && wildcards.matches(&key(&present[position]));
        let found: Vec<usize> = (0..present.len()).filter(fits).collect();
        if found.is_empty() || !pattern.contains(['*', '?']) { Err(problem) } else { Ok(found) }
    })
}

/// The one among the `right` names that a `wrong` one was most likely meant for.
pub(crate) fn nearest<'a>(wrong: &str, right: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let comparable = |name: &str| key(name).chars().take(COMPARED_CHARACTERS).collect::<String>();
    let wrong = comparable(wrong).replace(['*', '?'], "");
    let mut best = None;
    let mut best_similarity = f64::NEG_INFINITY;
    for name in right {
        let similarity = similarity(&wrong, &comparable(name));
        if similarity > best_similarity {
            best = Some(name);
            best_similarity = similarity;
        }
    }
    best.filter(|_| best_similarity >= LEAST_SIMILARITY)
}

/// From 0 to 1 by spelling, and 1 more if the `wrong` name is a part of the other.
fn similarity(wrong: &str, name: &str) -> f64 {
    let is_part = wrong.len() > 2 && name.contains(wrong);
    strsim::jaro_winkler(wrong, name).max(strsim::sorensen_dice(wrong, name)) + f64::from(is_part)
}

/// The end of a message on `missing` names: the nearest one that is `present`, or else where to look.
pub(super) fn advice(missing: &[String], present: &[String]) -> String {
    match missing.first().and_then(|wrong| nearest(wrong, present.iter().map(String::as_str))) {
        Some(name) => format!("check the header: did you mean {}?", quote(name)),
        None => "check the header".to_owned(),
    }
}

/// Whether a name is a bare number, as that of a column without a header cell is.
fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// A sensor's name as it stands in a sentence.
///
/// A column without a header cell is called by its position, which a reader would take for a value.
///
/// ```
/// use foreshock::table::plain_name;
///
/// assert_eq!(plain_name("3"), "column 3");
/// assert_eq!(plain_name("Flow 3"), "Flow 3");
/// ```
pub fn plain_name(name: &str) -> Cow<'_, str> {
    if is_number(name) { format!("column {name}").into() } else { name.into() }
}

/// A column in a message: `column "Flow"`, or `column 3` for one that goes by its position.
pub(super) fn column(name: &str) -> String {
    if is_number(name) { plain_name(name).into_owned() } else { format!("column {}", quote(name)) }
}

/// Some columns in a message: `column "Flow"`, or `columns 1, "Flow"`.
#[cfg(feature = "files")]
pub(super) fn columns(names: &[String]) -> String {
    let noun = if names.len() == 1 { "column" } else { "columns" };
    format!("{noun} {}", list(names))
}

/// Text from a file, made short and safe to print.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few names, quoted unless they are positions, and how many more there are.
pub(super) fn list(names: &[String]) -> String {
    let written = |name: &String| if is_number(name) { name.clone() } else { quote(name) };
    let shown = names.iter().take(LISTED_NAMES).map(written).collect::<Vec<_>>().join(", ");
    if names.len() > LISTED_NAMES { format!("{shown} and {} more", names.len() - LISTED_NAMES) } else { shown }
}
