//! The folder store's files.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use arborway::FormatError;
use arborway::migration::conformance::{self, Fault, Rig};
use arborway::migration::store::{self, Command, FolderStore, Stamp};
use arborway::migration::{Advert, HostError, Store, StoreError, Timing, Zone};
use tempfile::{TempDir, tempdir};

use super::{HOUR, claim, formats, standby, write, zone};

/// A full disk and a kill need a process of their own: see `processes`.
struct Folder(TempDir);

impl Rig for Folder {
    fn connect(&self) -> Arc<dyn Store> {
        store::open(self.0.path().join("here").to_str().unwrap()).unwrap()
    }

    async fn inject(&mut self, fault: Fault) -> io::Result<bool> {
        if fault == Fault::Away {
            fs::rename(self.0.path().join("here"), self.0.path().join("away"))?;
        }
        Ok(fault == Fault::Away)
    }

    async fn heal(&mut self, _: Fault) -> io::Result<()> {
        fs::rename(self.0.path().join("away"), self.0.path().join("here"))
    }
}

#[tokio::test]
async fn the_folder_store_conforms() {
    conformance::run(&mut Folder(tempdir().unwrap())).await.unwrap();
}

/// The zone's files with this extension, in order of name.
pub(super) fn files(root: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(root.join("forest.zone")).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}

/// A store whose holder has written frames 1 to 4.
async fn written() -> (TempDir, FolderStore) {
    let root = tempdir().unwrap();
    let store = FolderStore::open(&root).unwrap();
    store.apply(&zone(), &claim(1, HOUR)).await.unwrap();
    for serial in 1..=4 {
        store.apply(&zone(), &write(1, 1, serial, b"wolves")).await.unwrap();
    }
    (root, store)
}

#[tokio::test]
async fn old_files_are_swept_and_strangers_are_left() {
    let (root, store) = written().await;
    for name in ["1-5-99.checkpoint", "2-99.record", "notes.txt"] {
        fs::write(root.path().join("forest.zone").join(name), "half writ").unwrap();
    }
    store.apply(&zone(), &write(1, 1, 5, b"")).await.unwrap();
    let counts = ["head", "record", "checkpoint", "txt"].map(|kind| files(root.path(), kind).len());
    assert_eq!(counts, [1, 1, 2, 1]);
}

#[tokio::test]
async fn damage_falls_back_one_checkpoint_and_then_names_the_file() {
    let (root, store) = written().await;
    let [previous, latest] = &files(root.path(), "checkpoint")[..] else { panic!() };
    fs::write(latest, "ARBWCKPT").unwrap();
    assert_eq!(store.load(&zone()).await.unwrap().unwrap().frame(), 3);
    fs::remove_file(previous).unwrap();
    let error = store.load(&zone()).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        format!("cannot read {}: the data is truncated: 8 bytes of 24", latest.display())
    );
}

#[tokio::test]
async fn a_newer_format_stops_a_standby() {
    let (root, store) = written().await;
    let latest = &files(root.path(), "checkpoint")[1];
    fs::write(latest, formats::as_version_2(&fs::read(latest).unwrap())).unwrap();
    store.apply(&zone(), &Command::Leave { owner: 1.into() }).await.unwrap();
    let standby = standby(Arc::new(store), "b").timing(Timing::default().lease(HOUR));
    let error = standby.take_over(|_| async { Ok::<_, Infallible>(()) }).await.unwrap_err();
    let HostError::Store { cause, .. } = error else { panic!("{error}") };
    assert!(matches!(
        *cause,
        StoreError::Unreadable { cause: FormatError::Version { found: 2 }, .. }
    ));
}

#[tokio::test]
async fn a_damaged_record_or_head_is_never_taken_for_a_new_zone() {
    let (root, store) = written().await;
    fs::write(&files(root.path(), "record")[0], [0; 8192]).unwrap();
    let error = store.apply(&zone(), &claim(2, HOUR)).await.unwrap_err();
    assert!(matches!(error, StoreError::Unreadable { cause: FormatError::WrongMagic, .. }));
    fs::remove_file(&files(root.path(), "head")[0]).unwrap();
    let error = store.apply(&zone(), &claim(2, HOUR)).await.unwrap_err();
    assert!(error.to_string().contains("head file"), "{error}");
}

#[tokio::test]
async fn the_longest_names_fit_and_stay_inside_the_folder() {
    let outer = tempdir().unwrap();
    let store = FolderStore::open(outer.path().join("a/b")).unwrap();
    let advert = Advert::new("a".repeat(Advert::MAX_LEN)).unwrap();
    for name in ["..", "../x", &"/".repeat(Zone::MAX_LEN)] {
        for owner in [u128::MAX, u128::MAX - 1] {
            let claim = Command::Claim { owner: owner.into(), advert: advert.clone(), ttl: HOUR };
            store.apply(&Zone::new(name).unwrap(), &claim).await.unwrap();
        }
    }
    let count = |dir| fs::read_dir(outer.path().join(dir)).unwrap().count();
    assert_eq!([count("."), count("a"), count("a/b")], [1, 1, 3]);
}

#[tokio::test]
async fn a_folder_of_format_1_opens() {
    let root = tempdir().unwrap();
    let dir = root.path().join("forest.zone");
    fs::create_dir(&dir).unwrap();
    fs::write(dir.join(format!("9-5-{}-0.head", u64::MAX)), "").unwrap();
    fs::write(dir.join("9-5.record"), include_bytes!("golden/v1.record")).unwrap();
    fs::write(dir.join("3-2-6.checkpoint"), super::GOLDEN).unwrap();

    let store = FolderStore::open(&root).unwrap();
    let state = store.apply(&zone(), &Command::Inspect).await.unwrap();
    assert!(state.is_lease(7.into(), 3) && state.standby.is_none());
    assert_eq!(state.saved.map(|saved| (saved.stamp, saved.frame)), Some((Stamp::new(3, 2), 600)));
    assert_eq!(state.holder.unwrap().advert.as_str(), "ws://a");
    assert_eq!(store.load(&zone()).await.unwrap().unwrap().payload(), b"wolves");
}
