//! A group's `attack` section.

use device_api::Time;
use device_api::engine::check_keys;
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a group's devices do to their updates or their samples. They run their algorithm as any other does.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attack {
    /// The attack.
    pub kind: AttackKind,
    /// They are honest until this simulated time.
    #[schemars(range(min = 0, max = 9e9))]
    pub start_seconds: Option<f64>,
    /// For `sign_flip` and `backdoor`: what the update is multiplied by; 1 by default.
    #[schemars(range(min = 0, max = 3e38))]
    pub scale: Option<f64>,
    /// For `gaussian`: the noise's; 1 by default.
    #[schemars(range(min = 0, max = 3e38))]
    pub deviation: Option<f64>,
    /// For `ipm`: ε; 0.1 by default.
    #[schemars(range(min = 0, max = 1e30))]
    pub epsilon: Option<f64>,
    /// For `alie`: z; by default the paper's for the numbers of devices and attackers.
    #[schemars(range(min = -1e30, max = 1e30))]
    pub z: Option<f64>,
    /// For `backdoor`: the label that a sample with the trigger is to get.
    pub target: Option<crate::Label>,
    /// For `backdoor`: the share of their samples that get the trigger and that label; 0.5 by default.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub poisoned_fraction: Option<f64>,
    /// For `backdoor`: the side of the square in an image's last corner, or else the number of last features, that
    /// is set to the greatest value; 3 by default.
    #[schemars(range(min = 1))]
    pub trigger_size: Option<u32>,
    /// For `function`: a name that your program registers, or `FILE.py:NAME`. It gets the update, and gives another.
    pub function: Option<String>,
    /// For `function`: it also gets the honest updates, after its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sees_honest: bool,
}

/// μ and σ are the mean and the deviation of the honest updates, in each coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AttackKind {
    /// Sends its update times −`scale`.
    SignFlip,
    /// Sends normal noise.
    Gaussian,
    /// Trains with the labels in reverse order.
    LabelFlip,
    /// Inner product manipulation: sends −εμ.
    Ipm,
    /// A little is enough: sends μ − zσ.
    Alie,
    /// Sends the update of the honest device that is furthest along the direction of most variance.
    Mimic,
    /// Trains on samples with a trigger and the label `target`.
    Backdoor,
    /// Sends no change.
    FreeRider,
    /// Sends what a function of yours gives.
    Function,
}

impl Attack {
    /// When it begins.
    pub fn start(&self) -> Time {
        Time::from_seconds(self.start_seconds.unwrap_or(0.0))
    }

    /// Whether it changes the group's samples.
    pub fn is_on_data(&self) -> bool {
        matches!(self.kind, AttackKind::LabelFlip | AttackKind::Backdoor)
    }

    /// Whether it changes what the group sends.
    pub fn is_on_messages(&self) -> bool {
        !self.is_on_data() || self.scale.is_some_and(|scale| scale != 1.0)
    }

    /// Whether it goes by the honest updates.
    pub fn is_omniscient(&self) -> bool {
        self.sees_honest
            || matches!(self.kind, AttackKind::Ipm | AttackKind::Alie | AttackKind::Mimic)
    }

    /// Refuses keys that are missing or would do nothing.
    pub fn check(&self) -> Result<(), Diagnostic> {
        use AttackKind::*;
        let is = |kind| self.kind == kind;
        check_keys(
            &self.kind,
            &[
                ("scale", self.scale.is_some(), is(SignFlip) || is(Backdoor), false),
                ("deviation", self.deviation.is_some(), is(Gaussian), false),
                ("epsilon", self.epsilon.is_some(), is(Ipm), false),
                ("z", self.z.is_some(), is(Alie), false),
                ("target", self.target.is_some(), is(Backdoor), is(Backdoor)),
                ("poisoned_fraction", self.poisoned_fraction.is_some(), is(Backdoor), false),
                ("trigger_size", self.trigger_size.is_some(), is(Backdoor), false),
                ("function", self.function.is_some(), is(Function), is(Function)),
                ("sees_honest", self.sees_honest, is(Function), false),
            ],
        )
    }
}
