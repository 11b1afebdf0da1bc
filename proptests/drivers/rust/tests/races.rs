//! What lock step cannot see: submits that race with shutdown and with the keep-alive.

use std::sync::mpsc::channel;
use std::sync::Barrier;
use std::{thread, time::Duration};
use tidypool::{Admission, Options, Policy, Pool, Task};

const ROUNDS: usize = 500;

/// Its only worker retires the moment that the queue is empty.
fn fickle_pool() -> Pool {
    let options = Options {
        core_size: 0,
        max_size: 1,
        keep_alive: Duration::ZERO,
        core_timeout: false,
        queue_capacity: None,
        on_reject: Policy::Abort,
    };
    Pool::new(options, || {}).unwrap()
}

/// Races two submitters against `stop`, which returns the tasks that it was handed back.
fn each_accepted_task_meets_one_fate(stop: fn(&Pool) -> Vec<Task>) {
    let (pool, ready) = (fickle_pool(), Barrier::new(2));
    let (ran, runs) = channel();
    let submit = |id: &i64, ran: &std::sync::mpsc::Sender<i64>| {
        let (id, ran) = (*id, ran.clone());
        let task = Task::new(id, move |_| ran.send(id).unwrap());
        pool.submit(task).unwrap() == Admission::Accepted
    };
    let (accepted, handed_back) = thread::scope(|scope| {
        let (ready, ran_too) = (&ready, ran.clone());
        let other = scope.spawn(move || {
            ready.wait();
            Vec::from_iter((4..8).filter(|id| submit(id, &ran_too)))
        });
        ready.wait();
        let mut accepted = Vec::from_iter((0..4).filter(|id| submit(id, &ran)));
        let handed_back = stop(&pool);
        accepted.extend(other.join().unwrap());
        (accepted, handed_back)
    });
    pool.await_termination();
    let mut fates = Vec::from_iter(runs.try_iter().chain(handed_back.iter().map(Task::id)));
    fates.sort_unstable();
    assert_eq!(fates, accepted);
}

#[test]
fn no_task_lost_to_shutdown() {
    for _ in 0..ROUNDS {
        each_accepted_task_meets_one_fate(|pool| {
            pool.shutdown();
            Vec::new()
        });
    }
}

#[test]
fn no_task_lost_to_shutdown_now() {
    for _ in 0..ROUNDS {
        each_accepted_task_meets_one_fate(Pool::shutdown_now);
    }
}
