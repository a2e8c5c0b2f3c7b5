//! The keys of nested objects, and the columns that they make.

use std::collections::{HashMap, HashSet};

use crate::table::files::record::Cell;
use crate::table::files::structure::is_value_name;
use crate::table::files::{Columns, MAX_COLUMNS, ReadOptions};
use crate::table::names::key;

/// The node of the outermost object's keys.
pub const ROOT: usize = 0;

/// A tree of the keys that have come, with a column for each that held a value.
#[derive(Clone)]
pub struct Paths {
    nodes: Vec<Node>,
    columns: Vec<Leaf>,
    /// Counts the objects that have been read.
    objects: u64,
}

/// One key.
#[derive(Clone, Default)]
struct Node {
    name: String,
    parent: usize,
    /// In the order in which they first came, which is most often the order in which they come.
    children: Vec<usize>,
    /// The children by their names as written.
    exact: HashMap<String, usize>,
    /// By the form in which names are compared.
    alike: HashMap<String, usize>,
    column: Option<usize>,
    /// The last object that had this key.
    seen_in: u64,
}

/// A key that holds values, and so makes a column.
#[derive(Clone)]
struct Leaf {
    node: usize,
    /// Its first value.
    example: String,
}

impl Default for Paths {
    fn default() -> Paths {
        Paths { nodes: vec![Node::default()], columns: Vec::new(), objects: 0 }
    }
}

impl Paths {
    /// The columns.
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// Whether there are more keys than a table may have, so that no more are taken.
    pub fn is_full(&self) -> bool {
        self.columns.len() > MAX_COLUMNS || self.nodes.len() > 4 * MAX_COLUMNS
    }

    /// A number for an object that is about to be read.
    pub fn next_object(&mut self) -> u64 {
        self.objects += 1;
        self.objects
    }

    /// The node of the key `name`, which comes at `position` in an `object` under `parent`. Keys that differ only in
    /// case are the same, unless one object has both, as with `t` and `T`.
    pub fn find(&mut self, parent: usize, position: usize, name: &str, object: u64) -> Option<usize> {
        let keys = &self.nodes[parent];
        let likely = keys.children.get(position).filter(|&&child| self.nodes[child].name == name);
        let alike = || keys.alike.get(&key(name)).filter(|&&child| self.nodes[child].seen_in != object);
        let node = *likely.or_else(|| keys.exact.get(name)).or_else(alike)?;
        self.nodes[node].seen_in = object;
        Some(node)
    }

    /// Adds the key `name`, which an `object` has under `parent`, and gives its node.
    pub fn add(&mut self, parent: usize, name: &str, object: u64) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Node { name: name.to_owned(), parent, seen_in: object, ..Node::default() });
        let keys = &mut self.nodes[parent];
        keys.children.push(node);
        keys.exact.insert(name.to_owned(), node);
        keys.alike.entry(key(name)).or_insert(node);
        node
    }

    /// The column of a node that holds the value `cell`.
    pub fn column(&mut self, node: usize, cell: Cell) -> usize {
        let column = *self.nodes[node].column.get_or_insert_with(|| {
            self.columns.push(Leaf { node, example: String::new() });
            self.columns.len() - 1
        });
        if self.columns[column].example.is_empty() {
            self.columns[column].example = cell.text().into_owned();
        }
        column
    }

    /// Each column's first value.
    pub fn examples(&self) -> Vec<String> {
        self.columns.iter().map(|leaf| leaf.example.clone()).collect()
    }

    /// The keys from the outermost object down to a column's.
    fn path(&self, leaf: &Leaf) -> Vec<&str> {
        let nodes = std::iter::successors(Some(leaf.node), |&node| Some(self.nodes[node].parent));
        let mut path: Vec<&str> =
            nodes.take_while(|&node| node != ROOT).map(|node| self.nodes[node].name.as_str()).collect();
        path.reverse();
        path
    }

    /// Each column's keys, with points between them.
    pub fn full_names(&self) -> impl Iterator<Item = String> {
        self.columns.iter().map(|leaf| self.path(leaf).join("."))
    }

    /// Each column's name: the end of its path that `options` ask for, or else the shortest that no other path has.
    /// So `fields.Flow` is `Flow`, while `pump.temp` and `motor.temp` stay as they are. The `value` under `Flow` is
    /// called `Flow` too, if other keys have one.
    pub fn names(&self, options: &ReadOptions) -> Vec<String> {
        let asked = asked_names(options);
        let mut paths: Vec<Vec<&str>> = self.columns.iter().map(|leaf| self.path(leaf)).collect();
        drop_value_keys(&mut paths, &asked);
        let mut uses: HashMap<String, usize> = HashMap::new();
        for ending in paths.iter().flat_map(|path| endings(path)) {
            *uses.entry(key(&ending)).or_default() += 1;
        }
        let whole_paths: HashSet<String> = paths.iter().map(|path| key(&path.join("."))).collect();
        let name = |path: &Vec<&str>| {
            let mut endings = endings(path);
            let whole = endings.pop().unwrap_or_default();
            // A name that is another column's whole path means that one.
            endings.retain(|ending| !whole_paths.contains(&key(ending)));
            let longest_asked = endings.iter().chain([&whole]).rfind(|ending| asked.contains(&key(ending)));
            let shortest_unique = || endings.iter().find(|ending| uses[&key(ending)] == 1);
            longest_asked.or_else(shortest_unique).unwrap_or(&whole).clone()
        };
        paths.iter().map(name).collect()
    }
}

/// Every name of a column that `options` hold, as names are compared.
fn asked_names(options: &ReadOptions) -> HashSet<String> {
    let given = [&options.stream, &options.label, &options.time, &options.tag, &options.value];
    let remembered = [&options.like.stream, &options.like.time];
    let mut asked: HashSet<String> = given.into_iter().chain(remembered).flatten().map(|name| key(name)).collect();
    if let Columns::Named(sensors) = &options.columns {
        asked.extend(sensors.iter().map(|name| key(name)));
    }
    asked
}

/// Shortens `Flow.value` to `Flow`, if several paths end like that or the shorter name is `asked` for.
fn drop_value_keys(paths: &mut [Vec<&str>], asked: &HashSet<String>) {
    let ends_in_value = |path: &[&str]| matches!(path, [.., _, last] if is_value_name(last) && last.len() > 1);
    let several_do = paths.iter().filter(|path| ends_in_value(path)).count() > 1;
    for path in paths {
        if !ends_in_value(path) || asked.contains(&key(&path.join("."))) {
            continue;
        }
        let owner = path[path.len() - 2];
        if several_do || asked.contains(&key(owner)) {
            path.pop();
        }
    }
}

/// The last key of a path, the last two, and so on up to all of it, with points between the keys.
fn endings(path: &[&str]) -> Vec<String> {
    (0..path.len()).rev().map(|start| path[start..].join(".")).collect()
}
