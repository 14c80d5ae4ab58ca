//! The scenario's `privacy` section.

use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aggregation::check_keys;

/// Differential privacy. Give `noise_multiplier` or `epsilon`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Privacy {
    /// What is protected.
    pub kind: Protection,
    /// C, the Euclidean norm that each sample's gradient, or each update, is clipped to.
    #[schemars(range(min = 1e-15, max = 1e30))]
    pub clip_norm: f64,
    /// σ, the noise's deviation over C.
    #[schemars(range(min = 0, max = 1e6))]
    pub noise_multiplier: Option<f64>,
    /// The ε that the worst device is to end with. A dry run counts the steps, and σ follows from them.
    #[schemars(range(min = 0.02, max = 1e4))]
    pub epsilon: Option<f64>,
    /// The δ of every ε.
    #[serde(default = "usual_delta")]
    #[schemars(range(min = 1e-30), extend("exclusiveMaximum" = 1))]
    pub delta: f64,
    /// A device takes no step that would bring its ε above this. It still receives and relays.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub budget: Option<f64>,
    /// For `client`: who adds the noise; by default `local`.
    pub noise: Option<Noise>,
}

fn usual_delta() -> f64 {
    1e-5
}

/// What one ε is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Protection {
    /// Each sample, by DP-SGD.
    DpSgd,
    /// All of a device's samples, by clipping its updates.
    Client,
}

/// Where client-level noise is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Noise {
    /// On the device, to each training and each gradient.
    Local,
    /// On a trusted server, to each mean.
    Central,
}

impl Privacy {
    /// Whether a server adds the noise.
    pub fn is_central(&self) -> bool {
        self.noise == Some(Noise::Central)
    }

    /// Refuses keys that contradict each other or would do nothing.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Diagnostic> {
        check_keys(
            &self.kind,
            &[("noise", self.noise.is_some(), self.kind == Protection::Client, false)],
        )?;
        match (self.noise_multiplier, self.epsilon, self.budget) {
            (None, None, _) => Err(
                diagnostic!("noise_multiplier" => "nothing says how much noise there is"; "set it, or epsilon"),
            ),
            (Some(_), Some(_), _) => Err(
                diagnostic!("epsilon" => "it stands in place of noise_multiplier"; "remove one, or to stop at an ε, write budget"),
            ),
            (_, Some(_), Some(_)) => Err(
                diagnostic!("budget" => "with epsilon, the noise lasts for the whole run"; "remove it, or give noise_multiplier"),
            ),
            _ => Ok(()),
        }
    }
}
