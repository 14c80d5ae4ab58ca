//! Rebuilds models for download, a few at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use diagnostic::Diagnostic;
use jobs::ValueId;
use run_store::browse::RunView;
use run_store::{Run, Store};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::oneshot;

use crate::problem::Problem;
use crate::queries::ModelQuery;
use crate::shared::Shared;

pub(crate) const AT_ONCE: usize = 2;
const WAITING_MAX: usize = 8;

/// Gets a model back, or says why it cannot. The program supplies it, since only the program has
/// the backends.
pub type Rebuild<'a> = dyn Fn(ModelRequest) -> Result<Rebuilt, Diagnostic> + Sync + 'a;

/// A model to rebuild.
#[non_exhaustive]
pub struct ModelRequest<'a> {
    /// The store.
    pub store: &'a mut Store,
    /// The run.
    pub run: &'a Run,
    /// The model's id in its lineage.
    pub model: ValueId,
    /// Takes the jobs that are done and those in all, and says whether the model is still wanted.
    pub progress: &'a dyn Fn(usize, usize) -> bool,
}

/// A model that has been rebuilt.
pub struct Rebuilt {
    /// Its safetensors file.
    pub file: Vec<u8>,
    /// Why it may not have the very bits that it had, or took longer.
    pub warnings: Vec<String>,
}

/// A download that is under way.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Download {
    /// What its request gave as `ticket`.
    ticket: Option<String>,
    /// Whether it still waits for its turn.
    is_waiting: bool,
    /// The jobs that have been redone.
    jobs_done: usize,
    /// The jobs to redo; 0 until the lineage has been read.
    jobs: usize,
}

struct Task {
    view: RunView,
    model: ValueId,
    /// The request owns it, so it is gone once nobody waits for the answer.
    download: Weak<Mutex<Download>>,
    answer: oneshot::Sender<Result<Rebuilt, Diagnostic>>,
}

/// The requests' end of the queue.
pub(crate) struct Downloads {
    tasks: SyncSender<Task>,
    under_way: Mutex<Vec<Weak<Mutex<Download>>>>,
}

/// The rebuilding threads' end.
pub(crate) struct Queue(Mutex<Receiver<Task>>);

pub(crate) fn queue() -> (Downloads, Queue) {
    let (tasks, receiver) = mpsc::sync_channel(WAITING_MAX);
    (Downloads { tasks, under_way: Mutex::default() }, Queue(Mutex::new(receiver)))
}

impl Downloads {
    pub fn list(&self) -> Vec<Download> {
        let under_way = locked(&self.under_way);
        under_way.iter().filter_map(Weak::upgrade).map(|each| locked(&each).clone()).collect()
    }

    async fn fetch(
        &self,
        view: RunView,
        model: ValueId,
        ticket: Option<String>,
    ) -> Result<Rebuilt, Problem> {
        let download = Download { ticket, is_waiting: true, jobs_done: 0, jobs: 0 };
        let (download, (answer, answered)) = (Arc::new(Mutex::new(download)), oneshot::channel());
        let task = Task { view, model, download: Arc::downgrade(&download), answer };
        self.tasks.try_send(task).map_err(|_| {
            let remedy = "too many models are being rebuilt; ask again when some are done";
            Problem(StatusCode::TOO_MANY_REQUESTS, remedy.to_owned())
        })?;
        {
            let mut under_way = locked(&self.under_way);
            under_way.retain(|each| each.strong_count() > 0);
            under_way.push(Arc::downgrade(&download));
        }
        let rebuilt = answered.await.map_err(|_| Problem::failed("the rebuild broke off"))?;
        rebuilt.map_err(Problem::failed)
    }
}

impl Queue {
    /// Takes tasks until `is_over`.
    pub fn work(&self, rebuild: &Rebuild, is_over: &dyn Fn() -> bool) {
        while !is_over() {
            let next = locked(&self.0).recv_timeout(Duration::from_millis(100));
            let Task { mut view, model, download, answer } = match next {
                Ok(task) => task,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let progress = |jobs_done, jobs| {
                let Some(download) = download.upgrade() else { return false };
                let mut download = locked(&download);
                (download.is_waiting, download.jobs_done, download.jobs) = (false, jobs_done, jobs);
                !is_over()
            };
            if !progress(0, 0) {
                continue;
            }
            let request =
                ModelRequest { store: &mut view.store, run: &view.run, model, progress: &progress };
            // A panic in a user's module fails one download, and the thread serves the next.
            if let Ok(rebuilt) = catch_unwind(AssertUnwindSafe(|| rebuild(request))) {
                let _ = answer.send(rebuilt);
            }
        }
    }
}

pub(crate) async fn serve(
    State(shared): State<Arc<Shared>>,
    run: Result<Path<String>, PathRejection>,
    query: Result<Query<ModelQuery>, QueryRejection>,
) -> Result<Response, Problem> {
    let (Path(run), Query(query)) = (run?, query?);
    let (moment, label) = (query.moment()?, query.device.clone());
    let found = shared.blocking(move |shared| {
        let mut view = shared.view(&run)?;
        let device = view.store.device(&view.run, &label).map_err(Problem::unknown)?;
        view.place(moment)?;
        let model = view.store.state(&view.run, device, moment)?.whole_model()?;
        Ok((view, model))
    });
    let (view, model) = found.await?;
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let label: String = query.device.chars().take(64).map(plain).collect();
    let saved_as = format!("attachment; filename=\"run-{}-{label}.safetensors\"", view.run.id);
    let Rebuilt { file, warnings } = shared.downloads.fetch(view, model, query.ticket).await?;
    let mut response = ([(header::CONTENT_DISPOSITION, saved_as)], file).into_response();
    let visible = |c: char| if c.is_ascii_graphic() { c } else { ' ' };
    for warning in warnings {
        if let Ok(text) = HeaderValue::try_from(warning.chars().map(visible).collect::<String>()) {
            response.headers_mut().append("swarm-sim-warning", text);
        }
    }
    Ok(response)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
