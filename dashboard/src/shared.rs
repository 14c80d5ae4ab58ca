//! What all requests of one server use.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use axum::http::StatusCode;
use run_store::Store;
use run_store::browse::{self, JobIndex, RunView};

use crate::downloads::Downloads;
use crate::problem::Problem;
use crate::questions::Answerer;

/// The runs whose job graphs stay in memory.
const INDEXES_MAX: usize = 2;

pub(crate) struct Shared {
    pub store: PathBuf,
    pub answerer: Answerer,
    pub downloads: Downloads,
    /// The most recently used comes last.
    indexes: Mutex<Vec<JobIndex>>,
}

impl Shared {
    pub fn new(store: PathBuf, downloads: Downloads, answerer: Answerer) -> Self {
        Self { store, answerer, downloads, indexes: Mutex::default() }
    }

    /// Each request has a connection of its own, so the store may appear or be replaced any time.
    pub fn open(&self) -> Result<Option<Store>, Problem> {
        browse::open(&self.store).map_err(Problem::failed)
    }

    pub fn existing(&self) -> Result<Store, Problem> {
        self.open()?.ok_or_else(|| {
            let remedy = "there are no runs yet; `swarm-sim run SCENARIO` makes one";
            Problem(StatusCode::NOT_FOUND, remedy.to_owned())
        })
    }

    pub fn view(&self, run: &str) -> Result<RunView, Problem> {
        let mut store = self.existing()?;
        let run = store.run(run).map_err(Problem::unknown)?;
        Ok(RunView { store, run })
    }

    pub fn with_index<T>(
        &self,
        view: &mut RunView,
        work: impl FnOnce(&mut RunView, &mut JobIndex) -> T,
    ) -> T {
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        let known = indexes.iter().position(|index| index.is_of(view));
        let mut index = known.map(|position| indexes.remove(position)).unwrap_or_default();
        if indexes.len() == INDEXES_MAX {
            indexes.remove(0);
        }
        let result = work(view, &mut index);
        indexes.push(index);
        result
    }

    /// Does `work` on a thread that may block.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let shared = Arc::clone(self);
        tokio::task::spawn_blocking(move || work(&shared)).await.map_err(Problem::failed)?
    }
}
