//! Everything that the pool's one lock guards.

use crate::{Interrupt, Options, RunState, Statistics, Task};
use std::collections::{HashMap, VecDeque};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread::{Thread, ThreadId};

pub struct Shared {
    pub state: Mutex<State>,
    pub terminated: Condvar,
    pub on_terminated: Box<dyn Fn() + Send + Sync>,
    pub pause_point: Box<dyn Fn() + Send + Sync>,
}

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        (self.pause_point)();
        self.state.lock().expect("no user code runs under the lock")
    }

    /// Rule *tidy*, if it applies. Every path that might finish the pool ends here.
    pub fn try_tidy(&self, mut state: MutexGuard<'_, State>) {
        let shut_down = matches!(state.run_state, RunState::Shutdown | RunState::Stop);
        if !shut_down || !state.queue.is_empty() || !state.workers.is_empty() {
            return;
        }
        state.advance_to(RunState::Tidying);
        drop(state);
        let _ = catch_unwind(AssertUnwindSafe(&self.on_terminated));
        self.lock().advance_to(RunState::Terminated);
        self.terminated.notify_all();
    }
}

/// A worker is busy while it has an interrupt flag, and idle otherwise.
pub struct Worker {
    pub thread: Thread,
    pub interrupt: Option<Interrupt>,
    /// Assigned to it, and not yet begun.
    pub task: Option<Task>,
}

pub struct State {
    pub options: Options,
    pub run_state: RunState,
    pub queue: VecDeque<Task>,
    pub workers: HashMap<ThreadId, Worker>,
    pub sleepers: Vec<Thread>,
    pub busy: usize,
    pub largest: usize,
    pub completed: u64,
}

impl State {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            run_state: RunState::Running,
            queue: VecDeque::new(),
            workers: HashMap::new(),
            sleepers: Vec::new(),
            busy: 0,
            largest: 0,
            completed: 0,
        }
    }

    pub fn has_room(&self) -> bool {
        let idle = self.workers.len() - self.busy;
        let limit = self.options.queue_capacity.unwrap_or(usize::MAX);
        self.queue.len() < limit.saturating_add(idle)
    }

    pub fn worker(&mut self, id: ThreadId) -> &mut Worker {
        self.workers.get_mut(&id).expect("it has not retired")
    }

    pub fn assign(&mut self, id: ThreadId, task: Task) {
        self.busy += 1;
        let worker = self.worker(id);
        worker.interrupt = Some(Interrupt::for_thread(worker.thread.clone()));
        worker.task = Some(task);
    }

    pub fn held_interrupts(&self) -> impl Iterator<Item = &Interrupt> {
        self.workers.values().flat_map(|worker| &worker.interrupt)
    }

    pub fn enqueue(&mut self, task: Task) {
        self.queue.push_back(task);
        self.wake_one();
    }

    pub fn advance_to(&mut self, target: RunState) {
        self.run_state = self.run_state.max(target);
        self.wake_all();
    }

    pub fn wake_one(&mut self) {
        if let Some(sleeper) = self.sleepers.pop() {
            sleeper.unpark();
        }
    }

    pub fn wake_all(&mut self) {
        self.sleepers.drain(..).for_each(|sleeper| sleeper.unpark());
    }

    pub fn statistics(&self) -> Statistics {
        Statistics {
            state: self.run_state,
            workers: self.workers.len(),
            busy: self.busy,
            asleep: self.sleepers.len(),
            largest: self.largest,
            completed: self.completed,
            queued: self.queue.iter().map(Task::id).collect(),
        }
    }
}
