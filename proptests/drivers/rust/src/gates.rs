//! The driver's tasks, each of which waits at a gate until a `finish` step names it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, Thread};
use tidypool::{Interrupt, Task};

struct Gate {
    worker: Thread,
    interrupt: Interrupt,
    ending: Option<String>,
}

#[derive(Default)]
struct Board {
    running: BTreeMap<i64, Gate>,
    interrupted: BTreeSet<i64>,
}

#[derive(Clone, Default)]
pub struct Gates(Arc<Mutex<Board>>);

impl Gates {
    pub fn task(&self, id: i64, ignores_interrupts: bool) -> Task {
        let (gates, submitter) = (self.clone(), thread::current().id());
        Task::new(id, move |interrupt| {
            if thread::current().id() == submitter {
                return;
            }
            match gates.wait(id, interrupt, ignores_interrupts).as_deref() {
                // A panic, without the message on stderr.
                Some("throw") => std::panic::resume_unwind(Box::new(id)),
                Some("interrupt_self") => interrupt.request(),
                _ => {}
            }
        })
    }

    pub fn finish(&self, id: i64, ending: &str) {
        if let Some(gate) = self.board().running.get_mut(&id) {
            gate.ending = Some(ending.to_owned());
            gate.worker.unpark();
        }
    }

    /// How many tasks wait with neither an ending nor an interrupt to act on.
    pub fn resting(&self) -> usize {
        let rests = |gate: &&Gate| gate.ending.is_none() && !gate.interrupt.is_requested();
        self.board().running.values().filter(rests).count()
    }

    pub fn running(&self) -> Vec<i64> {
        self.board().running.keys().copied().collect()
    }

    pub fn interrupted(&self) -> Vec<i64> {
        self.board().interrupted.iter().copied().collect()
    }

    /// Returns the task's ending, or `None` if an interrupt ended it.
    fn wait(&self, id: i64, interrupt: &Interrupt, ignores_interrupts: bool) -> Option<String> {
        let gate = Gate {
            worker: thread::current(),
            interrupt: interrupt.clone(),
            ending: None,
        };
        self.board().running.insert(id, gate);
        loop {
            let mut board = self.board();
            let interrupted = interrupt.clear(); // Under the lock, so that `resting` sees no gap.
            if interrupted {
                board.interrupted.insert(id);
            }
            if board.running[&id].ending.is_some() || (interrupted && !ignores_interrupts) {
                return board.running.remove(&id)?.ending;
            }
            drop(board);
            thread::park();
        }
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.0
            .lock()
            .expect("no task panics while it holds the board")
    }
}
