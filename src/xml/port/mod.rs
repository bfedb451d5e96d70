//! The ports of a node, as its maker asks for them.

mod handle;
mod ports;
mod scopes;
mod site;
mod slot;
mod value;

pub(crate) use self::handle::Operand;
pub use self::handle::{Input, Output};
pub(crate) use self::ports::Declared;
pub use self::ports::Ports;
pub use self::scopes::SUBTREE_KEY_MARK;
pub(crate) use self::scopes::Scopes;
pub(crate) use self::site::{Script, Site};
pub use self::slot::PortError;
pub(crate) use self::slot::{PortType, Slot, refused};
pub use self::value::PortValue;
