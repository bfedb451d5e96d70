//! The Bevy layer, in a real `App`.

/// Makes a test for each mode of each generic function.
macro_rules! in_both_modes {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn world() {
                super::$test::<bevy_ecs::world::World>();
            }

            #[test]
            fn tickets() {
                super::$test::<arborway::bevy::Tickets>();
            }
        }
    )+};
}

mod answers;
mod clones;
mod cues;
mod game;
mod hosting;
mod ids;
mod inspector;
mod manual;
mod pauses;
mod plugin;
mod reentrancy;
mod reload;
mod requests;
mod snapshots;
mod stopping;
mod systems;
mod tasks;
mod time;
