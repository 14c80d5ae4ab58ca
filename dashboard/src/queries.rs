//! The routes' query parameters. Their doc comments are the OpenAPI description's.

use device_api::Time;
use run_store::Moment;
use run_store::browse::{DeviceOrder, Page};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::problem::Problem;

const LIMIT_MAX: u32 = 1000;

/// Query strings cannot use serde's `flatten`, which reads every number as text.
macro_rules! query {
    ($name:ident { $($fields:tt)* }) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $name { $($fields)* }
    };
    ($name:ident at a moment { $($fields:tt)* }) => {
        query!($name {
            $($fields)*
            /// Just before the encounter with this index opens. Without a moment: the end of the records.
            at: Option<u64>,
            /// Once the encounter with this index has closed.
            after: Option<u64>,
            /// As this many rounds are over.
            round: Option<u64>,
            /// At this many simulated seconds.
            time: Option<f64>,
        });

        impl $name {
            pub fn moment(&self) -> Result<Moment, Problem> {
                moment(self.at, self.after, self.round, self.time)
            }
        }
    };
}

query!(NoQuery {});

query!(RunsQuery {
    /// The runs to pass over.
    pub offset: Option<u32>,
    /// The most runs to give; all by default.
    pub limit: Option<u32>,
});

query!(CurveQuery {
    /// The metric; by default accuracy, or mse in regression.
    pub metric: Option<String>,
    /// A device whose own score is wanted too.
    pub device: Option<String>,
    /// The most points to give, from 2 to 5000; 400 by default.
    pub points: Option<u32>,
});

query!(DevicesQuery {
    /// The metric; by default accuracy, or mse in regression.
    pub metric: Option<String>,
    /// Text that labels must contain.
    pub search: Option<String>,
    /// What to sort by.
    pub sort: Option<DeviceOrder>,
    /// Whether the greatest comes first.
    pub descending: Option<bool>,
    /// The devices to pass over.
    pub offset: Option<u32>,
    /// The most devices to give, up to 1000; 50 by default.
    pub limit: Option<u32>,
});

query!(ContactsQuery at a moment {
    /// The metric; by default accuracy, or mse in regression.
    pub metric: Option<String>,
    /// In a run of more than 250 devices, the one whose neighbourhood is wanted.
    pub device: Option<String>,
});

query!(TimelineQuery at a moment {
    /// The window's length in simulated seconds; by default, room for a few events a device.
    pub span_seconds: Option<f64>,
    /// A device that gets a lane whatever the page.
    pub device: Option<String>,
    /// The devices to pass over.
    pub offset: Option<u32>,
    /// The most devices to give, up to 1000; 50 by default.
    pub limit: Option<u32>,
});

query!(MetricQuery {
    /// The metric; by default accuracy, or mse in regression.
    pub metric: Option<String>,
});

query!(ScoresQuery at a moment {});

query!(PositionsQuery at a moment {
    /// The metric; by default accuracy, or mse in regression.
    pub metric: Option<String>,
});

query!(VerdictsQuery at a moment {
    /// The label of the one device whose verdicts are wanted.
    pub device: Option<String>,
    /// The senders to pass over.
    pub offset: Option<u32>,
    /// The most senders to give, up to 1000; 50 by default.
    pub limit: Option<u32>,
});

query!(StateQuery at a moment {
    /// The device's label.
    pub device: String,
});

query!(EarlierQuery at a moment {
    /// The device's label.
    pub device: String,
    /// The `next` of the page before.
    pub before: Option<u64>,
    /// The most items to give, up to 1000; 50 by default.
    pub limit: Option<u32>,
});

query!(InfluenceQuery at a moment {
    /// The label of the device that holds the model.
    pub device: String,
    /// The label of a device whose chain is wanted; by default the farthest.
    pub source: Option<String>,
    /// The sources to pass over.
    pub offset: Option<u32>,
    /// The most sources to give, up to 1000; 50 by default.
    pub limit: Option<u32>,
});

query!(ModelQuery at a moment {
    /// The device's label.
    pub device: String,
    /// Any text by which to find this download in `/api/downloads`.
    pub ticket: Option<String>,
});

pub(crate) fn page(offset: Option<u32>, limit: Option<u32>) -> Result<Page, Problem> {
    Ok(Page { offset: offset.unwrap_or(0), limit: within("limit", limit, 50, [1, LIMIT_MAX])? })
}

pub(crate) fn within(
    name: &str,
    given: Option<u32>,
    default: u32,
    [least, most]: [u32; 2],
) -> Result<u32, Problem> {
    Some(given.unwrap_or(default))
        .filter(|number| (least..=most).contains(number))
        .ok_or_else(|| Problem::bad_request(format!("{name}: give {least} to {most}")))
}

pub(crate) fn seconds(name: &str, given: Option<f64>) -> Result<Option<f64>, Problem> {
    match given {
        Some(seconds) if !(0.0..=9e9).contains(&seconds) => {
            Err(Problem::bad_request(format!("{name}: give seconds from 0 to 9e9, as in 12.5")))
        }
        _ => Ok(given),
    }
}

fn moment(
    at: Option<u64>,
    after: Option<u64>,
    round: Option<u64>,
    time: Option<f64>,
) -> Result<Moment, Problem> {
    let time = seconds("time", time)?.map(Time::from_seconds).map(Moment::Time);
    let all = [at.map(Moment::At), after.map(Moment::After), round.map(Moment::Round), time];
    let mut given = all.into_iter().flatten();
    match (given.next(), given.next()) {
        (moment, None) => Ok(moment.unwrap_or(Moment::End)),
        _ => Err(Problem::bad_request("give only one of at, after, round and time")),
    }
}
