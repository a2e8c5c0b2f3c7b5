//! Column names: matching them whatever their case or padding, and quoting them in messages.

use std::collections::{HashMap, HashSet};

use super::Problem;

/// The form in which names are compared.
pub(super) fn key(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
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
    let mut by_key: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, name) in present.iter().enumerate() {
        by_key.entry(key(name)).or_default().push(position);
    }
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for name in wanted {
        let Some(alike) = by_key.get(&key(name)) else {
            missing.push(name.clone());
            continue;
        };
        // Case decides only where it must, as between a time `t` and a temperature `T`.
        let mut matches = alike.iter().filter(|&&position| alike.len() == 1 || present[position] == name.trim());
        match (matches.next(), matches.next()) {
            (Some(&position), None) => found.push(position),
            _ => return Err(Problem::DuplicateName(name.clone())),
        }
    }
    if missing.is_empty() { Ok(found) } else { Err(Problem::MissingColumns { missing, present: present.to_vec() }) }
}

/// Text from a file, made short and safe to print.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first dozen names, quoted, and how many more there are.
pub(super) fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown = names.iter().take(SHOWN).map(|name| quote(name)).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
