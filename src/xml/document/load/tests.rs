use std::{fs, io};

use tempfile::TempDir;

use super::super::tests::{kinds, tree, v4};
use super::*;

fn include(path: &str) -> String {
    format!("<include path='{path}'/>")
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, xml: &str) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, xml).unwrap();
        self
    }

    fn with(&self, name: &str, body: &str) -> &Self {
        self.write(name, &v4(body))
    }

    fn load(&self, name: &str) -> (Document, Report) {
        DocumentLoader::default().load_path(&self.path(name))
    }

    fn rooted(&self) -> DocumentLoader {
        DocumentLoader { root: Some(self.path("")), ..DocumentLoader::default() }
    }
}

#[test]
fn includes_are_relative_to_the_including_file() {
    let folder = Folder::new();
    folder.with("a.xml", &include(r".\sub\b.xml")).with("sub/b.xml", &include("c.xml"));
    let (document, mut report) = folder.with("sub/c.xml", &tree("C", "<Go/>")).load("a.xml");
    assert_eq!(document.entry(None, &mut report).unwrap().id.as_str(), "C");
    assert_eq!(
        report.files(),
        &["a.xml", "sub/b.xml", "sub/c.xml"].map(|it| folder.path(it)).into()
    );
    assert!(!report.has_errors());
}

#[test]
fn the_outer_file_chooses_the_entry() {
    let main = |id, rest: &str| {
        format!("<root main_tree_to_execute='{id}'>{rest}{}</root>", tree(id, "<Go/>"))
    };
    let folder = Folder::new();
    folder
        .write("outer.xml", &main("Outer", &include("inner.xml")))
        .write("inner.xml", &main("Inner", ""));
    folder.with("plain.xml", &(include("inner.xml") + &tree("Plain", "<Go/>")));
    for (file, id) in [("outer.xml", "Outer"), ("inner.xml", "Inner"), ("plain.xml", "Plain")] {
        let (document, mut report) = folder.load(file);
        assert_eq!(document.entry(None, &mut report).unwrap().id.as_str(), id);
    }
}

#[test]
fn the_last_definition_wins_and_includes_come_first() {
    let folder = Folder::new();
    folder.with("b.xml", &tree("T", "<B/>")).with("c.xml", &tree("T", "<C/>"));
    let [b, c] = ["b.xml", "c.xml"].map(include);
    let own = tree("T", "<Own/>");
    for (body, winner) in [(format!("{b}{c}"), "C"), (format!("{b}{c}{b}"), "B"), (own + &b, "Own")]
    {
        let (document, _) = folder.with("a.xml", &body).load("a.xml");
        assert_eq!(document.trees["T"].root.as_ref().unwrap().type_name.as_str(), winner);
    }
}

#[test]
fn a_file_of_unknown_version_is_like_its_includer() {
    let folder = Folder::new();
    folder.write("b.xml", &format!("<root>{}</root>", tree("T", "<Go/>")));
    let (document, _) = folder.with("a.xml", &include("b.xml")).load("a.xml");
    assert_eq!(document.trees["T"].root.as_ref().unwrap().version, Version::V4);
}

#[test]
fn diamonds_are_read_once_and_depth_is_bounded() {
    let folder = Folder::new();
    for level in 0..65 {
        folder.with(&format!("{level}.xml"), &include(&format!("{}.xml", level + 1)).repeat(2));
    }
    let deepest = tree("T", &("<A>".repeat(254) + &"</A>".repeat(254)));
    assert_eq!(kinds(folder.with("65.xml", &deepest).load("1.xml").1), []);
    assert_eq!(
        kinds(folder.load("0.xml").1)[0],
        ErrorKind::LimitExceeded { limit: Limit::IncludeDepth, max: 64 }
    );
}

#[test]
fn a_cycle_is_located() {
    let folder = Folder::new();
    folder.with("a.xml", &include("b.xml")).with("b.xml", &format!("\n{}", include("a.xml")));
    let error = folder.load("a.xml").1.finish().unwrap_err();
    let [cycle] = error.errors() else { panic!("{error}") };
    assert_eq!(cycle.kind(), &ErrorKind::IncludeCycle(folder.path("a.xml")));
    let at = cycle.location().unwrap();
    assert_eq!((&at.file, at.line, at.column), (&folder.path("b.xml"), 2, 16));
}

#[test]
fn unusable_includes_are_reported_and_missing_files_watched() {
    let folder = Folder::new();
    let body = "<include/><include ros_pkg='p' path='x'/>".to_owned()
        + &include("gone.xml")
        + &include("sub");
    let (document, report) = folder.with("sub/b.xml", "").with("a.xml", &body).load("a.xml");
    assert!(document.incomplete);
    assert!(report.files().contains(&folder.path("gone.xml")));
    let expected = [
        ErrorKind::MissingAttribute { element: "include".to_owned(), attribute: "path" },
        ErrorKind::RosPackage,
        ErrorKind::Io { path: folder.path("gone.xml"), cause: io::ErrorKind::NotFound },
        ErrorKind::NotAFile(folder.path("sub")),
    ];
    assert_eq!(kinds(report), expected);
}

#[test]
fn includes_stay_under_the_root() {
    let folder = Folder::new();
    folder.with("out.xml", "");
    for path in ["../gone.xml", folder.path("out.xml").to_str().unwrap(), "../out.xml"] {
        let (_, report) = folder.with("in/a.xml", &include(path)).load("in/a.xml");
        assert_eq!(report.files().len(), 1);
        assert!(matches!(kinds(report)[..], [ErrorKind::OutsideRoot { .. }]), "{path}");
    }
    assert_eq!(kinds(folder.rooted().load_path(&folder.path("in/a.xml")).1), []);
}

#[cfg(unix)]
#[test]
fn a_link_cannot_leave_the_root() {
    let folder = Folder::new();
    folder.with("out.xml", "").with("in/a.xml", &include("link.xml"));
    std::os::unix::fs::symlink(folder.path("out.xml"), folder.path("in/link.xml")).unwrap();
    assert!(matches!(kinds(folder.load("in/a.xml").1)[..], [ErrorKind::OutsideRoot { .. }]));
}

#[test]
fn text_includes_from_the_root() {
    let (folder, xml) = (Folder::new(), v4(&include("b.xml")));
    folder.with("b.xml", &tree("B", "<Go/>"));
    assert!(folder.rooted().load_str("text", &xml).0.trees.contains_key("B"));
    assert_eq!(
        kinds(DocumentLoader::default().load_str("text", &xml).1),
        [ErrorKind::NoIncludeRoot]
    );
}

#[test]
fn limits_count_all_files_together() {
    let folder = Folder::new();
    folder.with("a.xml", &include("b.xml")).with("b.xml", &include("c.xml")).with("c.xml", "");
    let cases = [
        (Limit::Bytes, Limits { bytes: 120, ..Limits::default() }),
        (Limit::Elements, Limits { elements: 4, ..Limits::default() }),
        (Limit::Includes, Limits { includes: 1, ..Limits::default() }),
    ];
    for (limit, limits) in cases {
        let (_, report) = DocumentLoader { root: None, limits }.load_path(&folder.path("a.xml"));
        assert_eq!(kinds(report), [ErrorKind::LimitExceeded { limit, max: limits.max(limit) }]);
    }
}
