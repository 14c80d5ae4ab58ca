//! One child process. `swarm_sim/_pytorch/serving.py` is the other end, and explains the requests.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use jobs::JobError;
use models::TorchDevice;

/// The interpreter that has the package.
#[derive(Clone, Debug)]
pub struct Python {
    /// Its executable.
    pub program: PathBuf,
    /// Its `PYTHONPATH`.
    pub search_path: OsString,
    /// Changes with the package's code that a child runs.
    pub source: String,
}

/// What a child is started with.
#[derive(Clone, Debug)]
pub struct Launch {
    /// What runs it.
    pub python: Python,
    /// The module's file.
    pub file: PathBuf,
    /// Where it computes.
    pub device: TorchDevice,
}

pub(crate) enum Fault {
    /// The child is gone, and another may do better.
    Crash(io::Error),
    /// The module has raised an exception, or the job is at fault.
    Job(JobError),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Crash(error)
    }
}

impl From<JobError> for Fault {
    fn from(error: JobError) -> Self {
        Self::Job(error)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Request {
    Predict,
    Forward,
    Backward,
    LossOfLabels,
    LossOfValues,
}

pub(crate) struct Child {
    process: std::process::Child,
    requests: BufWriter<ChildStdin>,
    replies: BufReader<ChildStdout>,
    /// The weights and then their gradient, which the child has mapped into its memory.
    shared: File,
    /// PyTorch's version and what it computes with.
    pub hardware: String,
}

impl Child {
    pub fn start(Launch { python, file, device }: &Launch, weights: usize) -> Result<Self, Fault> {
        let (mut shared, path) = tempfile::NamedTempFile::new()?.into_parts();
        // Written out, since a mapped page that finds the disk full would end the child.
        io::copy(&mut io::repeat(0).take(2 * 4 * weights as u64), &mut shared)?;
        let mut command = Command::new(&python.program);
        command.args(["-m", "swarm_sim._pytorch.serving"]).arg(file).arg(&path);
        command.arg(if *device == TorchDevice::Cuda { "cuda" } else { "cpu" });
        command.env("PYTHONPATH", &python.search_path).env("PYTHONHASHSEED", "0");
        command.envs([
            ("OMP_NUM_THREADS", "1"),
            ("MKL_NUM_THREADS", "1"),
            ("CUBLAS_WORKSPACE_CONFIG", ":4096:8"),
            // Or glibc would hand each step's activations back to the kernel, and fault them in again.
            ("MALLOC_MMAP_THRESHOLD_", "33554432"),
            ("MALLOC_TRIM_THRESHOLD_", "268435456"),
        ]);
        // Ctrl-C is for the run, which ends its children.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, replies) =
            process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let (requests, replies) =
            (BufWriter::with_capacity(1 << 16, requests), BufReader::new(replies));
        let mut child = Self { process, requests, replies, shared, hardware: String::new() };
        child.hardware = String::from_utf8_lossy(&child.reply()?).into_owned();
        Ok(child)
    }

    pub fn set_weights(&mut self, weights: &[f32]) -> io::Result<()> {
        self.shared.rewind()?;
        self.shared.write_all(bytemuck::cast_slice(weights))
    }

    /// That of the last backward pass, with the new running statistics in their places.
    pub fn read_gradient(&mut self, gradient: &mut [f32]) -> io::Result<()> {
        self.shared.seek(SeekFrom::Start(size_of_val(gradient) as u64))?;
        self.shared.read_exact(bytemuck::cast_slice_mut(gradient))
    }

    /// Sends numbers, and waits for `wanted` others.
    pub fn ask(
        &mut self,
        request: Request,
        seed: u32,
        numbers: &[f32],
        wanted: usize,
    ) -> Result<Vec<f32>, Fault> {
        let header = [request as u64, seed.into(), numbers.len() as u64];
        self.requests.write_all(bytemuck::cast_slice(&header))?;
        self.requests.write_all(bytemuck::cast_slice(numbers))?;
        self.requests.flush()?;
        let reply =
            Vec::from_iter(self.reply()?.as_chunks().0.iter().copied().map(f32::from_ne_bytes));
        if reply.len() != wanted {
            let problem = format!(
                "the module gave {} numbers in place of {wanted}; give as many for every sample",
                reply.len()
            );
            return Err(JobError(problem).into());
        }
        Ok(reply)
    }

    fn reply(&mut self) -> Result<Vec<u8>, Fault> {
        let (mut header, mut content) = ([0_u64; 2], Vec::new());
        self.replies.read_exact(bytemuck::cast_slice_mut(&mut header))?;
        let [status, len] = header;
        if status > 1 || (&mut self.replies).take(len).read_to_end(&mut content)? as u64 != len {
            return Err(io::Error::from(io::ErrorKind::InvalidData).into());
        }
        match status {
            0 => Ok(content),
            _ => Err(JobError(format!(
                "the PyTorch module failed: {}",
                String::from_utf8_lossy(&content)
            ))
            .into()),
        }
    }

    /// Ends it, and tells how it had ended.
    pub fn end(&mut self) -> Option<std::process::ExitStatus> {
        let _ = self.process.kill();
        self.process.wait().ok()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}
