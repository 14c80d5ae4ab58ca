//! Scores a recorded run's models again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use device_api::{DeviceId, Metric};
use diagnostic::Diagnostic;
use run_store::{Breakdown, Cell, Means, Moment, RunId, ScoreName, Store};
use serde::Serialize;
use sim_core::{Evaluation, EvaluationPlan, Evaluator, Position, Request, Wanted};

use crate::Error;
use crate::experiment::fleet::members;
use crate::experiment::{WorkloadCatalog, evaluation_plan};
use crate::export::save_csv;
use crate::format_1::RecordedDevices;
use crate::python_devices::{is_python, short_kind};
use crate::rebuild::Rebuilder;
use crate::scenario::{Scored, Splits};

/// Roughly what one model's scores on one set take in memory, from the request to the result.
const SCORING_BYTES: usize = 1000;

/// What to score a recorded run on, by, and when.
#[derive(Clone, Debug, Default)]
pub struct RescoringOptions {
    /// The splits; by default the run's own.
    pub on: Vec<Scored>,
    /// Only these metrics, which may be your own; by default the built-in ones.
    pub metrics: Vec<String>,
    /// Whether to give each label's accuracy and loss too.
    pub by_class: bool,
    /// Whether to score the devices' models too, beside a server's.
    pub device_models: bool,
    /// Whether to score all devices on all samples, where the run drew some.
    pub in_full: bool,
    /// The moments; by default the end.
    pub moments: Vec<Moment>,
    /// Whether to score at each of the run's own evaluations instead.
    pub curve: bool,
}

/// A run's new scores.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rescoring {
    #[doc(hidden)]
    pub run: RunId,
    /// The split of the names that have none.
    pub first_split: String,
    /// One for each moment, in the order in which they were given.
    pub evaluations: Vec<Rescored>,
    /// The jobs that were redone from the checkpoints before those moments.
    pub jobs_redone: usize,
}

/// The scores of one moment.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Rescored {
    /// What is known of the moment: `evaluation`, `at`, `after`, `time` or `round`.
    pub moment: BTreeMap<&'static str, f64>,
    /// The means on the first split.
    pub metrics: Means,
    /// All the means.
    #[serde(flatten)]
    pub breakdown: Breakdown,
    /// By each score's whole name, each device's; `None` for one that is not a number.
    pub scores: BTreeMap<String, BTreeMap<String, Option<f64>>>,
}

const MOMENT_KEYS: [&str; 5] = ["evaluation", "at", "after", "time", "round"];

impl Rebuilder<'_> {
    pub fn rescore(
        &self,
        store: &mut Store,
        options: &RescoringOptions,
    ) -> Result<Rescoring, Error> {
        self.check_has_models()?;
        if options.curve && !options.moments.is_empty() {
            return Err(Error::bad_input(
                "a curve has the run's own moments; give it or some moments, not both",
            ));
        }
        let (run, mut warnings) = (self.run, Vec::new());
        let provenance = store.provenance(run)?;
        let mut document = self.document(&provenance)?;
        let (built_in, own): (Vec<_>, Vec<_>) = options.metrics.iter().partition(|name| {
            Metric::ALL.iter().any(|it| it.name() == *name) || EvaluationPlan::is_reserved(name)
        });
        if let Some(name) =
            own.iter().find(|name| ScoreName::of(name).metric != **name && !is_python(name))
        {
            return Err(Error::bad_input(format!(
                "--metric {name}: give the metric's name alone, and choose splits with --on"
            )));
        }
        let listed = provenance.scenario["evaluation"]["metrics"].as_array().into_iter().flatten();
        let listed = listed.filter_map(|it| it.as_str());
        let own = Vec::from_iter(
            own.iter()
                .map(|name| listed.clone().find(|it| short_kind(it) == *name).unwrap_or(name)),
        );
        document.set_by("--metric", &format!("evaluation.metrics={}", serde_json::json!(own)))?;
        let recorded = RecordedDevices::of(store, run)?;
        let (backend, mut scenario, mut loaded_inputs) =
            self.load(&document, &provenance, recorded.as_ref(), &mut warnings)?;
        let settings = &mut scenario.evaluation;
        let registry = self.registry.with_metrics(&document, &mut settings.metrics)?;
        settings.on = (!options.on.is_empty())
            .then(|| Splits::Several(options.on.clone()))
            .or(settings.on.take());
        (settings.by_class, settings.device_models) = (options.by_class, options.device_models);
        settings.membership_audit |=
            built_in.iter().any(|name| EvaluationPlan::MEMBERSHIP.contains(&name.as_str()));
        if options.in_full {
            (settings.devices, settings.samples, settings.samples_per_label) = (None, None, None);
        }
        let of_run = |fault: Diagnostic| fault.after(format!("run {}: ", run.id));
        let group_of = members::assign(
            &scenario.groups,
            &loaded_inputs.contacts,
            scenario.world_seed.unwrap_or(scenario.seed),
        )?;
        if options.device_models {
            evaluation_plan::refuse_stages(
                provenance.scenario["algorithm"].get("kind"),
                "device_models",
            )
            .map_err(of_run)?;
        }
        let has_server = store.servers(run)? > 0;
        let has_own_sets = !loaded_inputs.workload.partition().goal_labels.all().is_empty()
            || scenario.evaluation.splits().contains(&Scored::HeldOut);
        warnings.extend((recorded.is_some() && has_server && has_own_sets).then(|| {
            format!(
                "run {} scored its server on all labels, or on all held-out samples as one set; these scores \
                 are means over the devices' own sets, and so differ from the recorded ones",
                run.id
            )
        }));
        let plan = evaluation_plan::prepare(
            &registry,
            &mut scenario,
            has_server,
            &group_of,
            &mut loaded_inputs,
        )
        .map_err(of_run)?;
        let mut names =
            BTreeSet::from_iter(plan.names().map(|name| ScoreName::of(&name).metric.to_owned()));
        names.remove(EvaluationPlan::EPSILON);
        if built_in.iter().any(|name| *name == EvaluationPlan::EPSILON) {
            return Err(Error::bad_input(
                "--metric epsilon: it is no score of a model; `report` and `export --scores` show what a private run has recorded",
            ));
        }
        if let Some(name) = built_in.iter().find(|name| !names.contains(**name)) {
            let names = Vec::from_iter(names).join(", ");
            return Err(Error::bad_input(format!(
                "--metric {name}: this run's data and loss give only {names}"
            )));
        }

        let devices = BTreeSet::from_iter(plan.views.iter().flat_map(|view| view.scored_devices()));
        let devices = Vec::from_iter(devices);
        let moments = self.moments(store, options)?;
        memory_limit::check(moments.len().saturating_mul(plan.scorings()), SCORING_BYTES).map_err(
            |shortage| {
                Error::bad_input(format!(
                    "scoring {} moments needs {shortage}; ask for fewer",
                    moments.len()
                ))
            },
        )?;
        let models = match &options.moments[..] {
            _ if options.curve => store.models_evaluated(run, &devices)?,
            [] => store.models_at(run, &devices, &[Moment::End])?,
            given => store.models_at(run, &devices, given)?,
        };
        let mut evaluator = Evaluator::new(&plan, &WorkloadCatalog::new(&loaded_inputs.workload));
        let (mut slots, mut wanted) = (Vec::new(), Vec::new());
        // A run that goes on may have had more evaluations by now.
        for models in models.iter().take(moments.len()) {
            let model_of = |device: DeviceId| models[devices.partition_point(|&it| it < device)];
            evaluator.begin(
                Position::default(),
                model_of,
                |Request { slot, op, model, flops }| {
                    slots.push(Some(slot));
                    wanted.push(Wanted { value: model, op: Some((op, flops)) });
                },
            )?;
        }
        let mut accept = |at: usize, result: Arc<jobs::Floats>| {
            evaluator.accept(slots[at].take().expect("each comes once"), &result)
        };
        let (jobs_redone, set_aside) =
            self.deliver(store, wanted, &mut || Ok(Arc::clone(&backend)), &mut accept)?;
        warnings.iter().chain(&set_aside).for_each(|warning| tracing::warn!("{warning}"));

        let first_split = scenario.evaluation.splits()[0].name();
        let is_shown = |name: &str| {
            options.metrics.is_empty()
                || options.metrics.iter().any(|it| short_kind(it) == ScoreName::of(name).metric)
        };
        let rescored = |(moment, Evaluation { mut columns, .. })| {
            columns.retain(|column| is_shown(&column.name));
            let number = |score: f64| (!score.is_nan()).then_some(score);
            let means = columns.iter().map(|it| (it.name.clone(), number(it.spread.mean)));
            let breakdown = Breakdown::of(means.collect(), first_split);
            let labelled = |(device, score): (DeviceId, f32)| {
                (loaded_inputs.contacts.label(device), number(score.into()))
            };
            let scores = columns.into_iter().filter(|it| !it.scores.is_empty());
            let scores =
                scores.map(|it| (it.name, it.scores.into_iter().map(labelled).collect())).collect();
            let metrics = breakdown.splits.get(first_split).cloned().unwrap_or_default();
            Rescored { moment, metrics, breakdown, scores }
        };
        let evaluations = moments
            .into_iter()
            .zip(std::iter::from_fn(|| evaluator.next_finished()))
            .map(rescored)
            .collect();
        Ok(Rescoring { run: run.id, first_split: first_split.to_owned(), evaluations, jobs_redone })
    }

    fn moments(
        &self,
        store: &mut Store,
        options: &RescoringOptions,
    ) -> Result<Vec<BTreeMap<&'static str, f64>>, Error> {
        if options.curve {
            let readings = store.readings(self.run, Metric::Loss.name())?.into_iter().zip(0..);
            let moment = |(it, number): (run_store::sweeps::Reading, u32)| {
                let known = [("evaluation", number.into()), ("time", it.sim_seconds)];
                known.into_iter().chain(it.round.map(|round| ("round", round as f64))).collect()
            };
            return Ok(readings.map(moment).collect());
        }
        let moment = |moment: &Moment| match *moment {
            Moment::At(index) => ("at", index as f64),
            Moment::After(index) => ("after", index as f64),
            Moment::Time(time) => ("time", time.seconds()),
            Moment::Round(round) => ("round", round as f64),
            Moment::End => ("time", self.run.sim_seconds),
        };
        let given = if options.moments.is_empty() { &[Moment::End] } else { &options.moments[..] };
        Ok(given.iter().map(|it| [moment(it)].into()).collect())
    }
}

impl Rescoring {
    /// Saves every score as CSV. A mean's row has no device.
    #[doc(hidden)]
    pub fn save(&self, path: &Path) -> Result<u64, Error> {
        let is_known = |key: &&str| self.evaluations.iter().any(|it| it.moment.contains_key(key));
        let keys = Vec::from_iter(MOMENT_KEYS.into_iter().filter(is_known));
        let header = [&keys[..], &["device", "split", "class", "metric", "score"]].concat();
        let text = |text: Option<&str>| text.map_or(Cell::Null, |text| Cell::Text(text.into()));
        save_csv(path, &header, |write| {
            for Rescored { moment, breakdown, scores, .. } in &self.evaluations {
                for (name, &mean) in &breakdown.all_metrics {
                    let ScoreName { split, class, .. } = ScoreName::of(name);
                    let devices = scores
                        .get(name)
                        .into_iter()
                        .flatten()
                        .map(|(device, &score)| (Some(&**device), score));
                    for (device, score) in [(None, mean)].into_iter().chain(devices) {
                        let place = keys.iter().map(|key| match moment.get(key) {
                            Some(&number) if *key == "time" => Cell::Float(number),
                            number => {
                                number.map_or(Cell::Null, |&number| Cell::Unsigned(number as u64))
                            }
                        });
                        let names = [device, split.or(Some(&self.first_split)), class, Some(name)]
                            .map(text);
                        write(
                            &mut place.chain(names).chain([score.map_or(Cell::Null, Cell::Float)]),
                        )?;
                    }
                }
            }
            Ok(())
        })
    }
}
