//! The place where one run's checkpoints lie: a folder, or a prefix in an S3 bucket.

use std::fmt::Display;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;

use super::bucket::{self, CheckpointsUrl};

/// S3 takes at most 10,000 parts, which makes 320 GiB a checkpoint.
const BUCKET_PART_BYTES: usize = 32 << 20;
const FOLDER_PART_BYTES: usize = 1 << 20;

/// Drives the connections to buckets. A folder needs none.
static NETWORK: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("buckets").enable_all().build()
});

#[derive(Clone)]
pub(crate) struct CheckpointStorage {
    objects: Arc<dyn ObjectStore>,
    prefix: Key,
    /// The path or URL, for messages.
    name: PathBuf,
    network: Option<&'static Runtime>,
}

impl CheckpointStorage {
    /// In a bucket, the run has a prefix of the same name as its folder.
    pub fn new(run_folder: &Path, url: Option<&CheckpointsUrl>) -> io::Result<Self> {
        let Some(url) = url else {
            std::fs::metadata(run_folder)?;
            let objects = Arc::new(LocalFileSystem::new_with_prefix(run_folder)?);
            return Ok(Self {
                objects,
                prefix: Key::default(),
                name: run_folder.into(),
                network: None,
            });
        };
        let network = NETWORK.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
        let run = run_folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            objects: Arc::new(url.client()?),
            prefix: url.prefix.clone().join(&*run),
            name: format!("{url}/{run}").into(),
            network: Some(network),
        })
    }

    /// `problem`, with the checkpoint's path or URL before it.
    pub fn describe_error(&self, checkpoint: u32, problem: impl Display) -> String {
        format!("{}: {problem}", self.place(checkpoint).display())
    }

    /// A checkpoint's path or URL.
    pub fn place(&self, checkpoint: u32) -> PathBuf {
        self.name.join(file_name(checkpoint))
    }

    pub fn part_bytes(&self) -> usize {
        if self.network.is_some() { BUCKET_PART_BYTES } else { FOLDER_PART_BYTES }
    }

    /// Writes a checkpoint of one part.
    pub fn put(&self, checkpoint: u32, bytes: Vec<u8>) -> io::Result<()> {
        self.wait(self.objects.put(&self.key(checkpoint), bytes.into())).map(drop)
    }

    /// The checkpoint appears only once the upload is completed.
    pub fn upload(&self, checkpoint: u32) -> io::Result<Box<dyn MultipartUpload>> {
        self.wait(self.objects.put_multipart(&self.key(checkpoint)))
    }

    pub fn size(&self, checkpoint: u32) -> io::Result<u64> {
        Ok(self.wait(self.objects.head(&self.key(checkpoint)))?.size)
    }

    pub fn read(&self, checkpoint: u32, range: Range<u64>) -> io::Result<Bytes> {
        self.wait(self.objects.get_range(&self.key(checkpoint), range))
    }

    pub fn remove(&self, checkpoint: u32) -> io::Result<()> {
        match self.wait(self.objects.delete(&self.key(checkpoint))) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    /// Fails if the bucket itself is missing, which a read cannot tell from a missing checkpoint.
    pub fn list(&self) -> io::Result<Vec<Key>> {
        self.call(|| {
            self.objects.list(Some(&self.prefix)).map_ok(|meta| meta.location).try_collect()
        })
    }

    /// Tries every permission that a run needs, on a small object, and names the one that is missing.
    pub fn probe(&self) -> io::Result<()> {
        const UNUSED: u32 = u32::MAX;
        let cannot = |what: &'static str| {
            move |error: io::Error| io::Error::new(error.kind(), format!("cannot {what}: {error}"))
        };
        self.list().map_err(cannot("list"))?;
        if self.network.is_none() {
            return Ok(());
        }
        self.put(UNUSED, vec![0]).map_err(cannot("write"))?;
        let in_parts = || {
            let mut upload = self.upload(UNUSED)?;
            let sent = self.call(|| upload.put_part(vec![0].into()));
            let completed = sent.and_then(|()| self.call(|| upload.complete()));
            completed.inspect_err(|_| _ = self.call(|| upload.abort())).map(drop)
        };
        let read = self.read(UNUSED, 0..1).and_then(|_| self.size(UNUSED)).map_err(cannot("read"));
        let tried = read.and_then(|_| in_parts().map_err(cannot("upload in parts")));
        tried.and(self.remove(UNUSED).map_err(cannot("delete")))
    }

    /// Removes every checkpoint but these, such as one whose row a killed run never wrote.
    pub fn keep_only(&self, checkpoints: &[u32]) -> io::Result<()> {
        let keys: Vec<_> = checkpoints.iter().map(|&number| self.key(number)).collect();
        let found = self.list()?;
        for key in
            found.iter().filter(|key| key.extension() == Some("values") && !keys.contains(key))
        {
            self.wait(self.objects.delete(key))?;
        }
        if self.network.is_none() {
            // Unfinished uploads, which no listing shows.
            for entry in std::fs::read_dir(&self.name)? {
                let entry = entry?;
                if entry.file_name().to_string_lossy().contains(".values#") {
                    std::fs::remove_file(entry.path())?;
                }
            }
        }
        Ok(())
    }

    /// Makes the future only here, since making one may need the network's runtime.
    pub fn call<T, F>(&self, start: impl FnOnce() -> F) -> io::Result<T>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        let _inside = self.network.map(Runtime::enter);
        pollster::block_on(start()).map_err(|error| match error {
            object_store::Error::NotFound { .. } if !error.to_string().contains("NoSuchBucket") => {
                io::Error::new(io::ErrorKind::NotFound, "it does not exist")
            }
            _ if self.network.is_some() => bucket::explain(&error),
            _ => io::Error::other(error),
        })
    }

    fn wait<T>(&self, future: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        self.call(|| future)
    }

    fn key(&self, checkpoint: u32) -> Key {
        self.prefix.clone().join(file_name(checkpoint))
    }
}

fn file_name(checkpoint: u32) -> String {
    format!("{checkpoint}.values")
}
