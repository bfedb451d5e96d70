//! Finds circles among imports, and describes them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::imports::Import;

/// Describes each group of files that all reach each other.
pub(super) fn among_files(imports: &[Import]) -> Vec<String> {
    let mut graph = Graph::default();
    for import in imports {
        graph.add(&import.from, &import.to, import);
    }
    graph.circles()
}

/// Describes each group of a folder's direct children that all reach each other.
pub(super) fn within_folders(imports: &[Import]) -> Vec<String> {
    // An import links two children of one folder, so one graph holds all folders, unconnected.
    let mut graph = Graph::default();
    for import in imports {
        let Import { from, to, .. } = import;
        graph.add(child_holding(from, to), child_holding(to, from), import);
    }
    graph.circles()
}

/// Of the deepest folder that holds both files, the direct child that is or holds `file`.
fn child_holding<'a>(file: &'a str, other: &str) -> &'a str {
    let mut folders = file.match_indices('/').map(|(slash, _)| &file[..=slash]);
    folders.find(|folder| !other.starts_with(folder)).unwrap_or(file)
}

#[derive(Default)]
struct Graph<'a> {
    /// From each node to each other, the imports that make the edge.
    edges: BTreeMap<&'a str, BTreeMap<&'a str, Vec<&'a Import>>>,
}

impl<'a> Graph<'a> {
    fn add(&mut self, from: &'a str, to: &'a str, import: &'a Import) {
        self.edges.entry(from).or_default().entry(to).or_default().push(import);
    }

    /// A shortest route of one edge or more to each node that `start` reaches, both ends included.
    fn routes_from(&self, start: &'a str) -> BTreeMap<&'a str, Vec<&'a str>> {
        let mut routes = BTreeMap::new();
        let mut queue = VecDeque::from([vec![start]]);
        while let Some(route) = queue.pop_front() {
            for &next in self.edges.get(route[route.len() - 1]).into_iter().flat_map(BTreeMap::keys)
            {
                routes.entry(next).or_insert_with(|| {
                    let longer = [&route[..], &[next]].concat();
                    queue.push_back(longer.clone());
                    longer
                });
            }
        }
        routes
    }

    fn circles(&self) -> Vec<String> {
        let routes: BTreeMap<_, _> =
            self.edges.keys().map(|&it| (it, self.routes_from(it))).collect();
        let reaches = |from, to| routes[from].contains_key(to);
        let group_of = |node| -> Vec<_> {
            routes.keys().copied().filter(|&it| reaches(node, it) && reaches(it, node)).collect()
        };
        let groups: BTreeSet<_> = routes.keys().copied().map(group_of).collect();
        let described = groups.iter().filter_map(|group| {
            let shortest = group.iter().map(|it| &routes[it][it]).min_by_key(|it| it.len())?;
            Some(self.describe(group, shortest))
        });
        described.collect()
    }

    fn describe(&self, group: &[&str], circle: &[&str]) -> String {
        let mut text = format!("{} reach each other. A shortest circle:\n", group.join(", "));
        for edge in circle.windows(2) {
            let imports = &self.edges[edge[0]][edge[1]];
            for alike in imports.chunk_by(|a, b| a.from == b.from && a.to == b.to) {
                let names: Vec<_> = alike.iter().map(|import| &*import.name).collect();
                text += &format!("  {} -> {}: {}\n", alike[0].from, alike[0].to, names.join(", "));
            }
        }
        text
    }
}
