//! Stored bytes, names and their limits.

use arborway::FormatError;
use arborway::migration::store::{self, Stamp};
use arborway::migration::{Advert, Checkpoint, NameError, StoreError, Zone};

use super::GOLDEN;

/// `bytes` as a later version of the format would seal them.
pub(super) fn as_version_2(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes[..bytes.len() - 4].to_vec();
    bytes[8] = 2;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn format_1_is_read_and_written() {
    let read = Checkpoint::from_bytes(GOLDEN.to_vec()).unwrap();
    assert_eq!(
        (read.stamp(), read.frame(), read.payload()),
        (Stamp::new(3, 2), 600, &b"wolves"[..])
    );
    assert_eq!(Checkpoint::new(Stamp::new(3, 2), 600, b"wolves").unwrap().as_bytes(), GOLDEN);
}

#[test]
fn every_cut_and_flipped_bit_is_noticed() {
    for len in 0..GOLDEN.len() {
        let cut = Checkpoint::from_bytes(GOLDEN[..len].to_vec());
        assert!(matches!(cut, Err(FormatError::Truncated { .. })));
    }
    for bit in 0..GOLDEN.len() * 8 {
        let mut bytes = GOLDEN.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let error = Checkpoint::from_bytes(bytes).unwrap_err();
        match bit / 8 {
            0..8 => assert_eq!(error, FormatError::WrongMagic),
            12..20 => {} // A wrong length can show in several ways.
            _ => assert_eq!(error, FormatError::Corrupt),
        }
    }
}

#[test]
fn other_errors_name_their_cause() {
    assert_eq!(
        Checkpoint::from_bytes(as_version_2(GOLDEN)),
        Err(FormatError::Version { found: 2 })
    );
    assert!(matches!(
        Checkpoint::from_bytes([GOLDEN, b"!"].concat()),
        Err(FormatError::Malformed(_))
    ));
    let huge = [&GOLDEN[..12], &[0xff; 8]].concat();
    assert!(matches!(Checkpoint::from_bytes(huge), Err(FormatError::TooLarge { .. })));
    let huge = Checkpoint::new(Stamp::new(1, 1), 1, &vec![0; Checkpoint::MAX_PAYLOAD + 1]);
    assert!(matches!(huge, Err(FormatError::TooLarge { .. })));
}

#[test]
fn names_are_bounded_and_escaped() {
    assert_eq!(Zone::new(""), Err(NameError::Zone { len: 0 }));
    assert_eq!(Zone::new(&"é".repeat(41)), Err(NameError::Zone { len: 82 }));
    assert_eq!(Advert::new("a".repeat(513)), Err(NameError::Advert { len: 513 }));
    assert_eq!(Zone::new("../Keep_2%").unwrap().escaped(), "%2e%2e%2f%4beep_2%25");
}

#[test]
fn a_bad_location_is_refused_without_its_password() {
    let locations = [
        "",
        "gopher://me:hunter2@127.0.0.1",
        "redis://me:hunter2@127.0.0.1:port",
        "redis://hunter2:1#rest@127.0.0.1",
        "redis://hunter2?rest@127.0.0.1",
        "redis://:a@hunter2#rest@127.0.0.1",
        "redis://:hunter2/rest@127.0.0.1",
        "unix:/run/redis.sock?pass=a#hunter2",
        "unix:/run/redis.sock&pass=hunter2",
        "unix:redis.sock",
        "redis:/:hunter2@host",
        "REDIS:host",
        "redis//:hunter2@host",
        "rediss//host",
        ":hunter2@host",
        "me:hunter2/rest@host",
        "me:hunter2@host/?next=a://b",
        "hunter2@host:6379",
        "host:6379,password=hunter2",
        "/run/redis.sock?pass=hunter2",
        "localhost",
        " localhost:6379\n",
        "cache:6379/0",
        "cache.internal:80",
        "10.0.0.7",
        "localhost:6379:hunter2",
        "//:hunter2@host:6379",
        "\"cache:6379\"",
        "game.cache.example.com",
        "[::1]:6379",
        "redis://127.0.0.1?cacert=ca.pem",
    ];
    for location in locations {
        let error = store::open(location).expect_err(location);
        assert!(matches!(error, StoreError::Location { .. }));
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{location}: {error}");
    }
    let error = store::open("localhost:6379").unwrap_err().to_string();
    assert!(error.contains("write `redis://localhost:6379`"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_socket_is_a_server_and_a_path_is_a_folder_whatever_its_name() {
    let store = format!("{:?}", store::open("unix:/no/such/redis.sock?pass=hunter2").unwrap());
    assert!(store.starts_with("RedisStore") && !store.contains("hunter2"), "{store}");

    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("localhost:6379");
    store::open(path.to_str().unwrap()).unwrap();
    assert!(path.is_dir());
}
