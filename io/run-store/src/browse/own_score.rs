//! Which stored score is one device's own under a score's name.

use serde_json::json;

use super::RunView;
use crate::ScoreName;

/// A subquery with one row if the device has such a score. `$key` is bound to a `score_key`.
///
/// A group's mean has no scores of its own: they are its members', under the name without the group.
/// Attackers' are stored only under their group's name. A server's is the group's mean itself, since that is
/// of the server's model.
macro_rules! own_score {
    ($evaluation:literal, $device:literal, $key:literal) => {
        concat!(
            "(SELECT iif(s.device >= (",
            $key,
            " ->> 'server'), (SELECT mean FROM metrics ",
            "WHERE (run, evaluation, metric) = (?1, s.evaluation, ",
            $key,
            " ->> 'whole')), s.score) ",
            "FROM scores AS s WHERE (s.run, s.evaluation, s.device) = (?1, ",
            $evaluation,
            ", ",
            $device,
            ") ",
            "AND s.metric IN (",
            $key,
            " ->> 'plain', (",
            $key,
            " ->> 'before') || ",
            "(SELECT group_name FROM usage WHERE run = ?1 AND device = ",
            $device,
            ") || (",
            $key,
            " ->> 'after')) ",
            "AND ((",
            $key,
            " ->> 'group') ISNULL OR s.device >= (",
            $key,
            " ->> 'server') OR (",
            $key,
            " ->> 'group') = ",
            "(SELECT group_name FROM usage WHERE run = ?1 AND device = ",
            $device,
            ")))"
        )
    };
}

pub(super) use own_score;

impl RunView {
    /// The parts of a score's name, as `own_score!` takes them.
    pub(super) fn score_key(&self, metric: Option<&str>) -> String {
        let name = ScoreName::of(metric.unwrap_or(""));
        let plain = ScoreName { group: None, ..name };
        let before = ScoreName { metric: "groups/", ..plain };
        let key = json!({
            "whole": metric,
            "plain": plain.to_string(),
            "group": name.group,
            "server": name.group.map(|_| self.run.devices),
            // No group is scored by class.
            "before": name.class.is_none().then(|| before.to_string()),
            "after": format!("/{}", name.metric),
        });
        key.to_string()
    }
}
