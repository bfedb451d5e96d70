//! Hot reload.

use std::fs;

use arborway::xml::Watch;
use tempfile::TempDir;

use super::*;

struct Desk {
    folder: TempDir,
    watch: Watch<()>,
    trial: Trial<()>,
}

impl Desk {
    /// Has run `node` for two frames.
    fn new(node: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main.xml");
        fs::write(&path, file(node)).unwrap();
        let watch = Loader::new(registry()).watch(path).unwrap();
        let mut trial = Trial::of(watch.tree(), (), ());
        trial.ticks(2);
        Self { folder, watch, trial }
    }

    fn save(&mut self, name: &str, text: &str) -> Result<Option<usize>, String> {
        fs::write(self.folder.path().join(name), text).unwrap();
        self.watch.reload(self.trial.stage().0).map_err(|error| error.to_string())
    }

    fn finish(&mut self) -> (Outcome, u64) {
        (self.trial.finish(), self.trial.frame())
    }
}

#[test]
fn an_agent_whose_nodes_remain_carries_on() {
    let mut desk = Desk::new("<Sequence><Sleep msec='50'/><S/></Sequence>");
    let edited = file(
        "<Sequence><R/><Timeout msec='90'><Sleep msec='50' _while='1'/></Timeout><F/></Sequence>",
    );
    assert_eq!(desk.save("main.xml", &edited), Ok(Some(1)));
    assert_eq!(desk.finish(), (Err(Halt::Failed), 5));
}

#[test]
fn another_subtree_beside_it_disturbs_nobody_and_new_literals_count() {
    let trees = format!(
        "{}<Sequence><Sleep msec='50'/><Sleep name='rest' msec='{{t}}'/></Sequence>{}<Sequence><S/></Sequence>",
        next_tree("A"),
        next_tree("B")
    );
    let mut desk = Desk::new(&format!("<Sequence><A t='90'/></Sequence>{trees}"));
    desk.save("main.xml", &file(&format!("<Sequence><B/><A t='10'/></Sequence>{trees}"))).unwrap();
    assert_eq!(desk.finish(), (Ok(()), 6));
}

#[test]
fn any_other_agent_stops_gracefully_and_restarts() {
    let mut desk = Desk::new("<R name='work' c='2'/>");
    let renamed = file("<S name='work' t='1'/>").replace("Main", "Other");
    assert_eq!(desk.save("main.xml", &renamed), Ok(Some(1)));
    desk.trial.finish().unwrap();
    assert_eq!(timeline(&desk.trial), "work0!2-4 work4-5 => S on 5");
}

#[test]
fn a_broken_file_is_reported_once_and_changes_nothing() {
    let mut desk = Desk::new("<S t='5'/>");
    assert_eq!(desk.save("main.xml", &file("<S t='5'/>")), Ok(None));
    assert!(desk.save("main.xml", &file("<Oops/>")).unwrap_err().contains("main.xml:3:2"));
    assert_eq!(desk.save("main.xml", &file("<Oops/>")), Ok(None));
    assert_eq!(desk.finish(), (Ok(()), 5));
}

#[test]
fn includes_are_watched_even_before_they_exist() {
    let mut desk = Desk::new("<R/>");
    let main = file("<Part/>").replace("</root>", "<include path='part.xml'/></root>");
    assert!(desk.save("main.xml", &main).is_err());
    assert_eq!(desk.save("part.xml", &file("<R/>").replace("Main", "Part")), Ok(Some(1)));
    desk.trial.tick();
    assert_eq!(desk.save("part.xml", &file("<F/>").replace("Main", "Part")), Ok(Some(1)));
    assert_eq!(desk.trial.finish(), Err(Halt::Failed));
}
