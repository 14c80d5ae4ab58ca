//! Hierarchical all-reduce (Jia et al., 2018), which keeps all but one device of each host off the network.
//!
//! ```text
//! each device ── ni ∇i ──► the first on its host, which adds them up
//! those first ones: an all-reduce
//! each device ◄── the mean ──
//! ```

use std::collections::BTreeMap;

use device_api::{Context, DeviceId, Outline, Tensor};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::data_parallel::{DataParallel, Exchange};
use super::reduction::{Pattern, Reduction, Tally, Transfer};
use super::routing::{Routed, route};

/// All devices take every step together. Gradients are summed within each host, then among the hosts, and handed back.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times the scenario's training is done.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// How the hosts' sums are summed.
    pub pattern: Pattern,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 10, pattern: Pattern::default() }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// A device's sum, for the first on its host.
    Sum(Tensor, #[serde(skip)] Tally),
    AmongHosts(Transfer),
    Mean(Tensor, #[serde(skip)] Tally),
}

pub enum Hierarchical {
    First {
        /// The hosts that the team skips. A list of all its hosts in each would be quadratic.
        skipped: Vec<u32>,
        /// Those of this host.
        others: Vec<DeviceId>,
        /// By sender, since float addition is not associative.
        sums: BTreeMap<DeviceId, (Tensor, Tally)>,
        reduction: Reduction,
    },
    Other {
        first: DeviceId,
        mean: Option<(Tensor, Tally)>,
    },
}

impl Exchange for Hierarchical {
    type Settings = Settings;
    type Body = Message;

    fn rounds(settings: &Settings) -> u64 {
        settings.rounds
    }

    fn check(outline: &Outline) -> Result<(), Diagnostic> {
        outline.has_hosts.then_some(()).ok_or_else(
            || diagnostic!("algorithm" => "each device has a host of its own"; "add \"hosts\" to the scenario, or use \"all-reduce\""),
        )
    }

    fn new(cx: &Context<DataParallel<Self>>) -> Self {
        let (team, host) = (cx.component(), cx.host_of(cx.id()));
        let start_of = |host| team.partition_point(|&member| cx.host_of(member) < host);
        let own = &team[start_of(host)..start_of(host + 1)];
        if own[0] != cx.id() {
            return Self::Other { first: own[0], mean: None };
        }
        let skipped = skipped_hosts(cx, &team);
        let rank =
            |host| (host - cx.host_of(team[0])) as usize - skipped.partition_point(|&it| it < host);
        let hosts = rank(cx.host_of(team[team.len() - 1])) + 1;
        let reduction = Reduction::new(cx.settings().pattern, hosts, rank(host));
        Self::First { skipped, others: own[1..].to_vec(), sums: BTreeMap::new(), reduction }
    }

    fn begin(&mut self, cx: &mut Context<DataParallel<Self>>, gradient: &Tensor, tally: Tally) {
        let sum = gradient * tally.samples as f32;
        match self {
            Self::First { sums, .. } => drop(sums.insert(cx.id(), (sum, tally))),
            Self::Other { first, .. } => {
                cx.send_reliably(*first, Routed::new(*first, Message::Sum(sum, tally)))
            }
        }
    }

    fn take(&mut self, from: DeviceId, message: Message) {
        match (self, message) {
            (Self::First { sums, .. }, Message::Sum(sum, tally)) => {
                drop(sums.insert(from, (sum, tally)))
            }
            (Self::First { reduction, .. }, Message::AmongHosts(transfer)) => {
                reduction.take(transfer)
            }
            (Self::Other { mean, .. }, Message::Mean(given, tally)) => *mean = Some((given, tally)),
            _ => unreachable!("each message goes to one kind of device"),
        }
    }

    fn advance(&mut self, cx: &mut Context<DataParallel<Self>>) -> Option<(Tensor, Tally)> {
        let (skipped, others, sums, reduction) = match self {
            Self::First { skipped, others, sums, reduction } => (skipped, others, sums, reduction),
            Self::Other { mean, .. } => return mean.take(),
        };
        if sums.len() > others.len() {
            let all = std::mem::take(sums);
            let tally = all.values().fold(Tally::default(), |tally, it| tally.with(it.1));
            reduction.begin(&Tensor::combine(all.values().map(|it| (1.0, &it.0))), tally);
        }
        let (mean, tally) = reduction.advance(cx, |cx, rank, it| {
            route(cx, first_of(cx, skipped, rank), Message::AmongHosts(it))
        })?;
        others.iter().for_each(|&other| {
            cx.send_reliably(other, Routed::new(other, Message::Mean(mean.clone(), tally)))
        });
        Some((mean, tally))
    }
}

type Cx<'a> = Context<'a, DataParallel<Hierarchical>>;

/// Those between the team's first and last host that have none of its members, in order.
fn skipped_hosts(cx: &Cx, team: &[DeviceId]) -> Vec<u32> {
    match *team {
        [one, other] => Vec::from_iter(cx.host_of(one) + 1..cx.host_of(other)),
        [first, .., last] if last.index() - first.index() >= team.len() => {
            let middle = team.len() / 2;
            [&team[..=middle], &team[middle..]].map(|half| skipped_hosts(cx, half)).concat()
        }
        _ => Vec::new(),
    }
}

/// The first member on the team's host of this rank.
fn first_of(cx: &Cx, skipped: &[u32], rank: usize) -> DeviceId {
    let team = cx.component();
    let unskipped = cx.host_of(team[0]) + rank as u32;
    let host = skipped.iter().fold(unskipped, |host, &it| host + u32::from(it <= host));
    team[team.partition_point(|&member| cx.host_of(member) < host)]
}
