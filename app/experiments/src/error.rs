//! The three ways in which a command ends badly.

use clusters::ClusterError;
use diagnostic::Diagnostic;
use encounter_traces::TraceError;
use jobs::JobError;
use run_store::StoreError;
use sim_core::RunError;

/// Why something could not be done. The text names the place and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scenario, a file or an argument is at fault.
    #[error("{0}")]
    BadInput(Diagnostic),
    /// Anything else.
    #[error("{0}")]
    Failed(Diagnostic),
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// The process's exit status for it.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Failed(_) => 1,
            Self::BadInput(_) => 2,
            Self::Interrupted => 130,
        }
    }

    /// An [`Error::BadInput`].
    pub fn bad_input(fault: impl Into<Diagnostic>) -> Self {
        Self::BadInput(fault.into())
    }

    /// An [`Error::Failed`].
    pub fn failed(fault: impl Into<Diagnostic>) -> Self {
        Self::Failed(fault.into())
    }

    #[doc(hidden)]
    pub fn new(is_bad_input: bool, fault: impl Into<Diagnostic>) -> Self {
        if is_bad_input { Self::bad_input(fault) } else { Self::failed(fault) }
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Self {
        Self::BadInput(error)
    }
}

#[doc(hidden)]
impl From<TraceError> for Error {
    fn from(error: TraceError) -> Self {
        Self::new(error.is_bad_input(), error)
    }
}

#[doc(hidden)]
impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let is_failure = matches!(error, StoreError::Failed(_) | StoreError::OtherMachine(_));
        Self::new(!is_failure, error.to_string())
    }
}

#[doc(hidden)]
impl From<JobError> for Error {
    fn from(error: JobError) -> Self {
        Self::failed(error.to_string())
    }
}

#[doc(hidden)]
impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Interrupted => Self::Interrupted,
            _ => Self::new(matches!(error, RunError::ReadInDryRun(_)), error.to_string()),
        }
    }
}

#[doc(hidden)]
impl From<ClusterError> for Error {
    fn from(error: ClusterError) -> Self {
        Self::new(matches!(error, ClusterError::BadRequest(_)), error.to_string())
    }
}
