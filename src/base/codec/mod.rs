//! How users' values are stored: as MessagePack with field names.
//!
//! The encoding describes itself, as JSON does, so flattened, untagged and newly added fields work.
//! Unlike JSON it keeps NaN and infinities, which a game's numbers reach sooner or later.

mod compact;
mod encoder;
mod error;
pub(crate) mod ids;
mod record;
pub(crate) mod round_trip;
mod stored;
mod transient;
mod value;

pub(crate) use self::compact::{Embedded, append_compactly, append_with_length, read_compactly};
pub(crate) use self::encoder::UNIT;
pub(crate) use self::error::CodecError;
pub(crate) use self::record::Record;
pub(crate) use self::stored::{Codec, Stored};
pub use self::transient::Transient;
pub(crate) use self::value::{decode, encode, encode_exactly, encode_into};
