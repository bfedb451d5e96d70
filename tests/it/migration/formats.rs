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
    for location in ["", "gopher://me:hunter2@127.0.0.1", "redis://me:hunter2@127.0.0.1:port"] {
        let error = store::open(location).unwrap_err();
        assert!(matches!(error, StoreError::Location { .. }));
        assert!(!format!("{error} {error:?}").contains("hunter2"));
    }
}
