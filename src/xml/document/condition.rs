//! The attributes that put a script before or after a node.

/// A pre- or post-condition. They are ordered as they are evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Condition {
    FailureIf,
    SuccessIf,
    SkipIf,
    While,
    OnSuccess,
    OnFailure,
    Post,
    OnHalted,
}

impl Condition {
    pub(super) const ATTRIBUTES: [(&str, Self); 8] = [
        ("_failureIf", Self::FailureIf),
        ("_successIf", Self::SuccessIf),
        ("_skipIf", Self::SkipIf),
        ("_while", Self::While),
        ("_onSuccess", Self::OnSuccess),
        ("_onFailure", Self::OnFailure),
        ("_post", Self::Post),
        ("_onHalted", Self::OnHalted),
    ];

    pub(crate) fn attribute(self) -> &'static str {
        Self::ATTRIBUTES[self as usize].0
    }

    pub(super) fn named(attribute: &str) -> Option<Self> {
        Self::ATTRIBUTES.iter().find(|(name, _)| *name == attribute).map(|&(_, it)| it)
    }
}
