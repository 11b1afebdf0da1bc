//! A task, and the interrupt flag that it is given when it runs.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Arc;
use std::thread::Thread;

pub struct Task {
    id: i64,
    body: Box<dyn FnOnce(&Interrupt) + Send>,
}

impl Task {
    /// The id is the caller's to choose. `Pool::remove` finds a task by it.
    pub fn new(id: i64, body: impl FnOnce(&Interrupt) + Send + 'static) -> Self {
        let body = Box::new(body);
        Self { id, body }
    }

    pub fn id(&self) -> i64 {
        self.id
    }

    pub fn run(self, interrupt: &Interrupt) {
        (self.body)(interrupt);
    }
}

/// Made afresh for each task, so that a request never reaches the worker's next one.
#[derive(Clone)]
pub struct Interrupt {
    flag: Arc<AtomicBool>,
    thread: Thread,
}

impl Interrupt {
    pub fn for_thread(thread: Thread) -> Self {
        let flag = Arc::default();
        Self { flag, thread }
    }

    /// Sets the flag, and wakes the task if it waits in `std::thread::park`.
    pub fn request(&self) {
        self.flag.store(true, SeqCst);
        self.thread.unpark();
    }

    pub fn is_requested(&self) -> bool {
        self.flag.load(SeqCst)
    }

    /// Returns what the flag was.
    pub fn clear(&self) -> bool {
        self.flag.swap(false, SeqCst)
    }
}
