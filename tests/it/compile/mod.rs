//! What the compiler makes of large trees.

mod large;
