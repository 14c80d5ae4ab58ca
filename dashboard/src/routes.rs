//! The routes. Each is added to the router and to the OpenAPI description at once.

use std::sync::Arc;

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use device_api::DeviceId;
use run_store::browse::{
    ContactGraph, Curve, DeviceTable, Earlier, EncounterLine, Influence, Map, MessageLine, Outline,
    Page, RunView, Scores, Timeline, Verdicts,
};
use run_store::{Run, StateAt};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::downloads::{self, Download};
use crate::openapi::Description;
use crate::problem::Problem;
use crate::queries::*;
use crate::questions::{CompareQuery, Question};
use crate::shared::Shared;
use crate::{assets, events};

type Answer<T> = Result<T, Problem>;

struct Routes {
    router: Router<Arc<Shared>>,
    description: Description,
}

pub(crate) fn router(shared: Arc<Shared>) -> Router {
    let Routes { router, description } = Routes {
        router: Router::new(),
        description: Description::new(),
    }
    .of_store("/api/runs", "The runs, oldest first", runs)
    .of_store("/api/store", "The store that is served", store)
    .of_store("/api/compare", "What `swarm-sim report --json` prints for some runs", compare)
    .of_run("/api/runs/{run}", "A run, with its scenario and its workers", run)
    .of_run("/api/runs/{run}/curve", "A metric's mean and spread over the run", curve)
    .of_run("/api/runs/{run}/devices", "The devices, at the end of the records", devices)
    .of_run("/api/runs/{run}/contacts", "Devices' scores and latest contacts at a moment", contacts)
    .of_run("/api/runs/{run}/timeline", "Computing, sending and waiting around a moment", timeline)
    .of_run("/api/runs/{run}/state", "A device at a moment", state)
    .of_run("/api/runs/{run}/encounters", "A device's encounters before a moment", encounters)
    .of_run("/api/runs/{run}/messages", "A device's messages outside encounters", messages)
    .of_run("/api/runs/{run}/influence", "Whose data has reached a device's model", influence)
    .of_run("/api/runs/{run}/scores", "The means by split, group and class at a moment", scores)
    .of_run("/api/runs/{run}/verdicts", "Whom an aggregation rule has turned down", verdicts)
    .of_run("/api/runs/{run}/positions", "Where the devices were at a moment", positions)
    .of_run(
        "/api/runs/{run}/difference",
        "The `difference` of `swarm-sim what-if --json`",
        difference,
    )
    .of_run(
        "/api/runs/{run}/contributions",
        "What `swarm-sim contributions --json` has printed, by each method",
        contributions,
    )
    .other::<ModelQuery>(
        "/api/runs/{run}/model",
        "A device's model at a moment, as safetensors",
        ("application/octet-stream", get(downloads::serve)),
    )
    .of_store("/api/downloads", "How far the models that were asked for are rebuilt", downloads)
    .other::<NoQuery>(
        "/api/events",
        "Events named `runs`, each with the runs `changed` and `removed`; the first has all",
        ("text/event-stream", get(events::serve)),
    );
    let description = Json(description.finish());
    let router = router.route("/api/openapi.json", get(|| async { description }));
    router.fallback(assets::serve).with_state(shared)
}

impl Routes {
    fn of_store<Q, T>(
        mut self,
        path: &str,
        summary: &str,
        read: fn(&Shared, Q) -> Answer<T>,
    ) -> Self
    where
        Q: DeserializeOwned + JsonSchema + Send + 'static,
        T: Serialize + JsonSchema + Send + 'static,
    {
        let handler = move |State(shared): State<Arc<Shared>>,
                            query: Result<Query<Q>, QueryRejection>| async move {
            let Query(query) = query?;
            shared.blocking(move |shared| read(shared, query)).await.map(Json)
        };
        self.description.add_json::<Q, T>(path, summary);
        Self { router: self.router.route(path, get(handler)), ..self }
    }

    fn of_run<Q, T>(
        mut self,
        path: &str,
        summary: &str,
        read: fn(&Shared, &mut RunView, Q) -> Answer<T>,
    ) -> Self
    where
        Q: DeserializeOwned + JsonSchema + Send + 'static,
        T: Serialize + JsonSchema + Send + 'static,
    {
        let handler = move |State(shared): State<Arc<Shared>>,
                            run: Result<Path<String>, PathRejection>,
                            query: Result<Query<Q>, QueryRejection>| async move {
            let (Path(run), Query(query)) = (run?, query?);
            let work = move |shared: &Shared| read(shared, &mut shared.view(&run)?, query);
            shared.blocking(work).await.map(Json)
        };
        self.description.add_json::<Q, T>(path, summary);
        Self { router: self.router.route(path, get(handler)), ..self }
    }

    fn other<Q: JsonSchema>(
        mut self,
        path: &str,
        summary: &str,
        (media_type, handler): (&str, MethodRouter<Arc<Shared>>),
    ) -> Self {
        self.description.add::<Q>(path, summary, json!({ media_type: {} }));
        Self { router: self.router.route(path, handler), ..self }
    }
}

#[derive(Serialize, JsonSchema)]
struct RunDetails {
    /// Its result, or where it stands.
    run: Run,
    #[serde(flatten)]
    outline: Outline,
    /// The scenario as it was run, with every default filled in.
    scenario: Value,
    /// The same as text, in which a seed above 2⁵³ survives JavaScript.
    scenario_text: String,
    /// The names of the data set's labels; none in regression.
    labels: Vec<String>,
    /// The SHA-256 of each file that it read, the scenario's own aside.
    inputs: Vec<String>,
    /// Who has computed how much of it.
    workers: Vec<Worker>,
}

#[derive(Serialize, JsonSchema)]
struct Worker {
    /// Its address, or `local` for the run's own threads.
    name: String,
    /// How many jobs it runs at once.
    threads: usize,
    /// Whether it was at work on the run when last seen.
    connected: bool,
    /// The jobs that it has finished.
    jobs: u64,
    /// The time that its threads spent on them.
    busy_seconds: f64,
    /// The bytes that it was sent.
    bytes_in: u64,
    /// The bytes that it has sent.
    bytes_out: u64,
}

#[derive(Serialize, JsonSchema)]
struct Served {
    /// Its absolute path, which a command takes as `--db` in any folder.
    path: String,
}

fn store(shared: &Shared, _: NoQuery) -> Answer<Served> {
    let path = std::path::absolute(&shared.store).map_err(Problem::failed)?;
    Ok(Served { path: path.to_string_lossy().into_owned() })
}

fn compare(shared: &Shared, query: CompareQuery) -> Answer<Value> {
    if query.target.is_some_and(|target| !target.is_finite()) {
        return Err(Problem::bad_request("target: give a number, as in 0.97"));
    }
    if query.against.is_some() && query.overview != Some(true) {
        return Err(Problem::bad_request("against: it shapes the curves; add overview=true"));
    }
    Ok((shared.answerer)(&mut shared.existing()?, Question::Compare(&query))?)
}

fn difference(shared: &Shared, view: &mut RunView, query: MetricQuery) -> Answer<Value> {
    let question = Question::Difference(&view.run, query.metric.as_deref());
    Ok((shared.answerer)(&mut view.store, question)?)
}

fn contributions(shared: &Shared, view: &mut RunView, query: MetricQuery) -> Answer<Value> {
    let question = Question::Contributions(&view.run, query.metric.as_deref());
    Ok((shared.answerer)(&mut view.store, question)?)
}

fn runs(shared: &Shared, query: RunsQuery) -> Answer<Vec<Run>> {
    let runs = shared.open()?.map(|mut store| store.runs()).transpose()?.unwrap_or_default();
    let page = Page { offset: query.offset.unwrap_or(0), limit: query.limit.unwrap_or(u32::MAX) };
    Ok(page.of(runs))
}

fn downloads(shared: &Shared, _: NoQuery) -> Answer<Vec<Download>> {
    Ok(shared.downloads.list())
}

fn run(_: &Shared, view: &mut RunView, _: NoQuery) -> Answer<RunDetails> {
    let provenance = view.store.provenance(&view.run)?;
    let workers = view.store.workers(view.run.id)?.into_iter().map(|load| Worker {
        name: load.name,
        threads: load.threads,
        connected: load.is_connected,
        jobs: load.jobs,
        busy_seconds: load.busy_seconds,
        bytes_in: load.bytes_in,
        bytes_out: load.bytes_out,
    });
    let inputs = provenance.inputs.into_iter().filter(|input| !input.is_scenario);
    Ok(RunDetails {
        run: view.run.clone(),
        outline: view.outline()?,
        scenario_text: format!("{:#}", provenance.scenario),
        scenario: provenance.scenario,
        labels: provenance.labels,
        inputs: inputs.map(|input| input.sha256).collect(),
        workers: workers.collect(),
    })
}

fn curve(_: &Shared, view: &mut RunView, query: CurveQuery) -> Answer<Curve> {
    let points = within("points", query.points, 400, [2, 5000])?;
    let device = device_if_named(view, query.device)?;
    Ok(view.curve(query.metric.as_deref(), device, points)?)
}

fn devices(_: &Shared, view: &mut RunView, query: DevicesQuery) -> Answer<DeviceTable> {
    let order = (query.sort.unwrap_or_default(), query.descending == Some(true));
    let (search, page) = (query.search.unwrap_or_default(), page(query.offset, query.limit)?);
    Ok(view.devices(query.metric.as_deref(), &search, order, page)?)
}

fn contacts(_: &Shared, view: &mut RunView, query: ContactsQuery) -> Answer<ContactGraph> {
    let place = view.place(query.moment()?)?;
    let centre = device_if_named(view, query.device)?;
    Ok(view.contact_graph(place, query.metric.as_deref(), centre)?)
}

fn timeline(_: &Shared, view: &mut RunView, query: TimelineQuery) -> Answer<Timeline> {
    let (place, span) =
        (view.place(query.moment()?)?, seconds("span_seconds", query.span_seconds)?);
    let pinned = device_if_named(view, query.device)?;
    Ok(view.timeline(place, span, pinned, page(query.offset, query.limit)?)?)
}

fn state(_: &Shared, view: &mut RunView, query: StateQuery) -> Answer<StateAt> {
    let (device, moment) = (device(view, &query.device)?, query.moment()?);
    // Its refusal speaks of moments, where the store's speaks of flags.
    view.place(moment)?;
    Ok(view.store.state(&view.run, device, moment)?)
}

fn encounters(
    _: &Shared,
    view: &mut RunView,
    query: EarlierQuery,
) -> Answer<Earlier<EncounterLine>> {
    let (device, place) = (device(view, &query.device)?, view.place(query.moment()?)?);
    Ok(view.encounters(device, place, query.before, page(None, query.limit)?.limit)?)
}

fn messages(_: &Shared, view: &mut RunView, query: EarlierQuery) -> Answer<Earlier<MessageLine>> {
    let (device, place) = (device(view, &query.device)?, view.place(query.moment()?)?);
    Ok(view.messages(device, place, query.before, page(None, query.limit)?.limit)?)
}

fn influence(shared: &Shared, view: &mut RunView, query: InfluenceQuery) -> Answer<Influence> {
    let (holder, moment) = (device(view, &query.device)?, query.moment()?);
    view.place(moment)?;
    let (source, page) = (device_if_named(view, query.source)?, page(query.offset, query.limit)?);
    Ok(shared
        .with_index(view, |view, index| view.influence(index, (holder, moment), source, page))?)
}

fn scores(_: &Shared, view: &mut RunView, query: ScoresQuery) -> Answer<Scores> {
    let place = view.place(query.moment()?)?;
    Ok(view.scores(place)?)
}

fn verdicts(_: &Shared, view: &mut RunView, query: VerdictsQuery) -> Answer<Verdicts> {
    let (place, page) = (view.place(query.moment()?)?, page(query.offset, query.limit)?);
    let judge = device_if_named(view, query.device)?;
    Ok(view.verdicts(place, judge, page)?)
}

fn positions(_: &Shared, view: &mut RunView, query: PositionsQuery) -> Answer<Map> {
    let place = view.place(query.moment()?)?;
    Ok(view.map(place, query.metric.as_deref())?)
}

fn device(view: &mut RunView, label: &str) -> Answer<DeviceId> {
    view.store.device(&view.run, label).map_err(Problem::unknown)
}

fn device_if_named(view: &mut RunView, label: Option<String>) -> Answer<Option<DeviceId>> {
    label.map(|label| device(view, &label)).transpose()
}
