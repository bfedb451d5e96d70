//! A store for the processes of one machine.

mod disk;
mod layout;
mod store;
mod zone_dir;

pub use self::store::FolderStore;
