//! A thread pool that follows the rules of docs/rules.md, built as docs/porting.md describes.

mod state;
mod task;
mod worker;

use state::{Shared, State};
use std::sync::{Arc, Condvar, Mutex};
use std::{io, time::Duration};
pub use task::{Interrupt, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunState {
    Running,
    Shutdown,
    Stop,
    Tidying,
    Terminated,
}

/// What becomes of a task for which there is neither a worker nor room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Abort,
    CallerRuns,
    Discard,
    DiscardOldest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Accepted,
    RanInCaller,
    Discarded,
    Rejected,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub core_size: usize,
    pub max_size: usize,
    pub keep_alive: Duration,
    pub core_timeout: bool,
    /// `None` is unbounded, and 0 is hand-off.
    pub queue_capacity: Option<usize>,
    pub on_reject: Policy,
}

/// One consistent snapshot.
#[derive(Clone, Debug)]
pub struct Statistics {
    pub state: RunState,
    pub workers: usize,
    pub busy: usize,
    /// Idle workers that nobody has woken.
    pub asleep: usize,
    pub largest: usize,
    pub completed: u64,
    pub queued: Vec<i64>,
}

/// Dropping the pool shuts it down. The queued tasks still run, and the drop does not wait.
pub struct Pool(Arc<Shared>);

impl Pool {
    pub fn new(
        options: Options,
        on_terminated: impl Fn() + Send + Sync + 'static,
    ) -> io::Result<Self> {
        Self::with_pause_points(options, on_terminated, || {})
    }

    /// For tests: calls `pause_point` before each acquisition of the pool's lock.
    pub fn with_pause_points(
        options: Options,
        on_terminated: impl Fn() + Send + Sync + 'static,
        pause_point: impl Fn() + Send + Sync + 'static,
    ) -> io::Result<Self> {
        check_sizes(options.core_size, options.max_size)?;
        Ok(Self(Arc::new(Shared {
            state: Mutex::new(State::new(options)),
            terminated: Condvar::new(),
            on_terminated: Box::new(on_terminated),
            pause_point: Box::new(pause_point),
        })))
    }

    /// Rule *submit*. An error means that no thread could be made, and the task never runs.
    pub fn submit(&self, task: Task) -> io::Result<Admission> {
        let mut state = self.0.lock();
        let options = state.options;
        if state.run_state != RunState::Running {
            return Ok(match options.on_reject {
                Policy::Abort => Admission::Rejected,
                _ => Admission::Discarded,
            });
        }
        let workers = state.workers.len();
        let below_core = workers < options.core_size || workers == 0;
        if below_core || (!state.has_room() && workers < options.max_size) {
            match worker::start(&self.0, &mut state) {
                Ok(worker) => state.assign(worker, task),
                Err(_) if workers > 0 && state.has_room() => state.enqueue(task),
                Err(error) => return Err(error),
            }
            return Ok(Admission::Accepted);
        }
        if state.has_room() {
            state.enqueue(task);
            return Ok(Admission::Accepted);
        }
        // Rule *policy*. A refused task is a parameter, so it is dropped after the lock's guard.
        Ok(match options.on_reject {
            Policy::Abort => Admission::Rejected,
            Policy::CallerRuns => {
                drop(state);
                task.run(&Interrupt::for_thread(std::thread::current()));
                Admission::RanInCaller
            }
            Policy::DiscardOldest if options.queue_capacity != Some(0) => {
                let oldest = state.queue.pop_front();
                state.enqueue(task);
                drop(state);
                drop(oldest);
                Admission::Accepted
            }
            Policy::Discard | Policy::DiscardOldest => Admission::Discarded,
        })
    }

    /// Rule *remove*: the task with this id, if it was queued.
    pub fn remove(&self, id: i64) -> Option<Task> {
        let mut state = self.0.lock();
        let position = state.queue.iter().position(|task| task.id() == id)?;
        state.queue.remove(position)
    }

    /// Rule *prestart*: whether a worker started.
    pub fn prestart_one(&self) -> io::Result<bool> {
        let mut state = self.0.lock();
        let wanted = state.run_state == RunState::Running || !state.queue.is_empty();
        if !wanted || state.workers.len() >= state.options.core_size {
            return Ok(false);
        }
        worker::start(&self.0, &mut state).map(|_| true)
    }

    pub fn prestart_all(&self) -> io::Result<usize> {
        let mut started = 0;
        while self.prestart_one()? {
            started += 1;
        }
        Ok(started)
    }

    pub fn resize(&self, core_size: usize, max_size: usize) -> io::Result<()> {
        self.set_sizes(Some(core_size), Some(max_size))
    }

    /// Rule *resize*. A size that stays is read under the lock, or a rival's change could be undone.
    fn set_sizes(&self, core_size: Option<usize>, max_size: Option<usize>) -> io::Result<()> {
        let mut state = self.0.lock();
        let core_size = core_size.unwrap_or(state.options.core_size);
        let max_size = max_size.unwrap_or(state.options.max_size);
        check_sizes(core_size, max_size)?;
        let raised_by = core_size.saturating_sub(state.options.core_size);
        let missing = core_size.saturating_sub(state.workers.len());
        state.options.core_size = core_size;
        state.options.max_size = max_size;
        state.wake_all();
        for _ in 0..raised_by.min(missing).min(state.queue.len()) {
            worker::start(&self.0, &mut state)?;
        }
        Ok(())
    }

    pub fn set_core_size(&self, core_size: usize) -> io::Result<()> {
        self.set_sizes(Some(core_size), None)
    }

    pub fn set_max_size(&self, max_size: usize) -> io::Result<()> {
        self.set_sizes(None, Some(max_size))
    }

    pub fn set_keep_alive(&self, keep_alive: Duration) {
        let mut state = self.0.lock();
        state.options.keep_alive = keep_alive;
        state.wake_all();
    }

    pub fn set_core_timeout(&self, core_timeout: bool) {
        let mut state = self.0.lock();
        state.options.core_timeout = core_timeout;
        state.wake_all();
    }

    /// Rule *shutdown*.
    pub fn shutdown(&self) {
        let mut state = self.0.lock();
        state.advance_to(RunState::Shutdown);
        self.0.try_tidy(state);
    }

    /// Rule *shutdown_now*: the queued tasks, in order.
    pub fn shutdown_now(&self) -> Vec<Task> {
        let mut state = self.0.lock();
        state.advance_to(RunState::Stop);
        state.held_interrupts().for_each(Interrupt::request);
        let handed_back = state.queue.drain(..).collect();
        self.0.try_tidy(state);
        handed_back
    }

    /// Never returns if called by one of the pool's own tasks.
    pub fn await_termination(&self) {
        let pending = |state: &mut State| state.run_state != RunState::Terminated;
        drop(self.0.terminated.wait_while(self.0.lock(), pending));
    }

    /// Whether the pool terminated within the limit.
    pub fn await_termination_for(&self, limit: Duration) -> bool {
        let pending = |state: &mut State| state.run_state != RunState::Terminated;
        let terminated = &self.0.terminated;
        let waited = terminated.wait_timeout_while(self.0.lock(), limit, pending);
        matches!(waited, Ok((state, _)) if state.run_state == RunState::Terminated)
    }

    pub fn options(&self) -> Options {
        self.0.lock().options
    }

    pub fn stats(&self) -> Statistics {
        self.0.lock().statistics()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shutdown();
    }
}

fn check_sizes(core_size: usize, max_size: usize) -> io::Result<()> {
    if max_size >= core_size.max(1) {
        return Ok(());
    }
    let message = "max_size must be at least 1 and at least core_size";
    Err(io::Error::new(io::ErrorKind::InvalidInput, message))
}
