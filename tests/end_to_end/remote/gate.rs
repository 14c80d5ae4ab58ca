//! A proxy before a worker, which can cut the worker off from the others, though not from its run.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// HTTP/2's preface, and the head of the frame of settings after it.
const HEAD_BYTES: usize = 24 + 9;
/// The setting of a window of 16 MiB. Only a run asks for that, since workers get back only receipts.
const RUNS_WINDOW: [u8; 6] = [0, 4, 1, 0, 0, 0];
/// A model of `TestDir::lengthy` takes 39 kB, so a read this long is a part of one.
const READ_BYTES: usize = 8 << 10;

pub struct Gate {
    pub address: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    is_shut: AtomicBool,
    is_dropped: AtomicBool,
    held: AtomicUsize,
}

impl Gate {
    pub fn before(worker: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let gate =
            Self { address: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let (worker, state) = (worker.to_owned(), Arc::clone(&gate.state));
        std::thread::spawn(move || {
            for caller in
                listener.incoming().flatten().take_while(|_| !state.is_dropped.load(SeqCst))
            {
                let (worker, state) = (worker.clone(), Arc::clone(&state));
                std::thread::spawn(move || connect(&caller, &worker, &state));
            }
        });
        gate
    }

    /// While it is shut, each other worker's next value stops partway, without a word.
    pub fn set_shut(&self, is_shut: bool) {
        self.state.is_shut.store(is_shut, SeqCst);
    }

    pub fn held_values(&self) -> usize {
        self.state.held.load(SeqCst)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.state.is_dropped.store(true, SeqCst);
        self.set_shut(false);
        // This wakes its thread.
        let _ = TcpStream::connect(&self.address);
    }
}

fn connect(mut caller: &TcpStream, worker: &str, state: &State) -> io::Result<()> {
    let mut worker = &TcpStream::connect(worker)?;
    [caller, worker].iter().try_for_each(|stream| stream.set_nodelay(true))?;
    let mut greeting = vec![0; HEAD_BYTES];
    caller.read_exact(&mut greeting)?;
    greeting.resize(HEAD_BYTES + usize::from(greeting[26]), 0);
    caller.read_exact(&mut greeting[HEAD_BYTES..])?;
    worker.write_all(&greeting)?;
    let is_run = greeting[HEAD_BYTES..].chunks(6).any(|setting| setting == RUNS_WINDOW);
    std::thread::scope(|scope| {
        scope.spawn(move || forward(worker, caller, None));
        forward(caller, worker, Some(state).filter(|_| !is_run))
    })
}

fn forward(mut from: &TcpStream, mut to: &TcpStream, gate: Option<&State>) -> io::Result<()> {
    let mut buffer = [0; READ_BYTES];
    while let Ok(count @ 1..) = from.read(&mut buffer)
        && to.write_all(&buffer[..count / 2]).is_ok()
    {
        if let Some(gate) = gate.filter(|gate| count == READ_BYTES && gate.is_shut.load(SeqCst)) {
            gate.held.fetch_add(1, SeqCst);
            while gate.is_shut.load(SeqCst) {
                std::thread::sleep(Duration::from_millis(5));
            }
            gate.held.fetch_sub(1, SeqCst);
        }
        let _ = to.write_all(&buffer[count / 2..count]);
    }
    to.shutdown(Shutdown::Both)
}

pub fn flag(gates: &[Gate]) -> String {
    let addresses: Vec<_> = gates.iter().map(|gate| &*gate.address).collect();
    format!("--workers {}", addresses.join(","))
}
