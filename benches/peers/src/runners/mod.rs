//! The contestants, each in the fastest form we could find for it.

#[cfg(feature = "bevy_behave")]
mod bevy_behave;
mod bonsai;
mod bonsai_camp;
mod floor;
#[cfg(feature = "plugin")]
mod plugin;
mod tokio_tasks;

use crate::workloads::measure::Entry;

/// Every peer, in the order of the table's rows.
pub const ALL: &[Entry] = &[
    Entry::of::<floor::Floor>(),
    Entry::of::<tokio_tasks::TokioTasks>(),
    Entry::of::<bonsai::Bonsai>(),
    Entry::of::<bonsai_camp::BonsaiCamp>(),
    #[cfg(feature = "plugin")]
    Entry::of::<plugin::Plugin>(),
    #[cfg(feature = "bevy_behave")]
    Entry::of::<bevy_behave::BevyBehave>(),
];
