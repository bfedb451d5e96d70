//! Whatever the users of other libraries can express, ours can: a test for each thing that they
//! have, and a tree of the kind that each shows off.

mod aliases;
mod asked_for;
mod bevy_behave;
mod bt_tree;
mod rs_behaviour;
mod showcases;
mod unity_and_gml;
