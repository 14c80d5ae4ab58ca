//! The backends' names, in code, on the command line and in the store.

use std::fmt;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// What `--backend` takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackendName {
    /// A real GPU for a large model, else native if it can run the model, else flex
    #[default]
    Auto,
    /// Our own CPU kernels: the fastest, with the same bits on every processor
    Native,
    /// burn on the CPU: every layer, and your own modules
    Flex,
    /// burn's older CPU backend
    Ndarray,
    /// A GPU, through Vulkan, Metal or DirectX 12
    Wgpu,
}

impl BackendName {
    const ALL: [Self; 5] = [Self::Auto, Self::Native, Self::Flex, Self::Ndarray, Self::Wgpu];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|backend| backend.name_and_help().0 == name)
    }

    /// Deriving clap's trait would make clap's version a part of the public API.
    pub(crate) fn parser() -> impl TypedValueParser<Value = Self> {
        let values = Self::ALL.map(Self::name_and_help);
        PossibleValuesParser::new(values.map(|(name, help)| PossibleValue::new(name).help(help)))
            .map(|name| Self::named(&name).expect("it is one of the list"))
    }

    fn name_and_help(self) -> (&'static str, &'static str) {
        match self {
            Self::Auto => (
                "auto",
                "A real GPU for a large model, else native if it can run the model, else flex",
            ),
            Self::Native => (
                "native",
                "Our own CPU kernels: the fastest, with the same bits on every processor",
            ),
            Self::Flex => ("flex", "burn on the CPU: every layer, and your own modules"),
            Self::Ndarray => ("ndarray", "burn's older CPU backend"),
            Self::Wgpu => ("wgpu", "A GPU, through Vulkan, Metal or DirectX 12"),
        }
    }
}

impl fmt::Display for BackendName {
    /// As `--backend` takes it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name_and_help().0)
    }
}
