//! A worker's life: the rules *started*, *take*, *finish* and *retire*.

use crate::state::{Shared, State, Worker};
use crate::RunState;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::{Arc, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

type Guard<'a> = MutexGuard<'a, State>;

/// Starts an idle worker. There is no thread factory, hence no user code, so the thread is made
/// under the lock and nobody ever sees a worker that is starting.
pub fn start(shared: &Arc<Shared>, state: &mut State) -> std::io::Result<ThreadId> {
    let shared = Arc::clone(shared);
    let handle = thread::Builder::new().spawn(move || work(&shared))?;
    let id = handle.thread().id();
    let worker = Worker {
        thread: handle.thread().clone(),
        interrupt: None,
        task: None,
    };
    state.workers.insert(id, worker);
    state.largest = state.largest.max(state.workers.len());
    Ok(id)
}

fn work(shared: &Shared) {
    let me = thread::current().id();
    let mut idle_since = Instant::now();
    let mut state = shared.lock();
    loop {
        if state.worker(me).task.is_some() {
            state = run_task(shared, state, me);
            idle_since = Instant::now();
        } else if is_surplus(&state) {
            break;
        } else if let Some(task) = state.queue.pop_front() {
            state.assign(me, task);
        } else if state.run_state != RunState::Running {
            break;
        } else {
            match patience(&state).map(|limit| limit.saturating_sub(idle_since.elapsed())) {
                Some(Duration::ZERO) => break,
                timeout => state = sleep(shared, state, timeout),
            }
        }
    }
    state.workers.remove(&me);
    if !state.queue.is_empty() {
        state.wake_one(); // This worker may have been woken for a task that it leaves behind.
    }
    shared.try_tidy(state);
}

/// Without room, the last task in the queue was admitted on the strength of this idle worker.
fn is_surplus(state: &State) -> bool {
    state.workers.len() > state.options.max_size && state.has_room()
}

/// How long an idle worker stays, or `None` for ever.
fn patience(state: &State) -> Option<Duration> {
    let options = &state.options;
    let may_time_out = options.core_timeout || state.workers.len() > options.core_size;
    may_time_out.then_some(options.keep_alive)
}

fn run_task<'a>(shared: &'a Shared, mut state: Guard<'a>, me: ThreadId) -> Guard<'a> {
    let worker = state.worker(me);
    let held = worker.task.take().zip(worker.interrupt.clone());
    drop(state);
    if let Some((task, interrupt)) = held {
        let _ = catch_unwind(AssertUnwindSafe(|| task.run(&interrupt)));
    }
    let mut state = shared.lock();
    state.worker(me).interrupt = None;
    state.busy -= 1;
    state.completed += 1;
    state
}

/// May return early: the caller decides afresh.
fn sleep<'a>(shared: &'a Shared, mut state: Guard<'a>, timeout: Option<Duration>) -> Guard<'a> {
    let me = thread::current();
    state.sleepers.push(me.clone());
    drop(state);
    match timeout {
        Some(timeout) => thread::park_timeout(timeout),
        None => thread::park(),
    }
    let mut state = shared.lock();
    state.sleepers.retain(|sleeper| sleeper.id() != me.id());
    state
}
