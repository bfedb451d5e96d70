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
mod game;
mod manual;
mod plugin;
mod reentrancy;
mod requests;
mod snapshots;
mod stopping;
