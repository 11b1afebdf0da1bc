//! One submit against a shutdown, for `tidypool run`. The scheduler cannot see an uncontended lock
//! of Rust's, so the pool yields before each.

use std::{sync::mpsc::channel, thread, time::Duration};
use tidypool::{Admission, Options, Policy, Pool, Task};

fn main() -> std::io::Result<()> {
    let options = Options {
        core_size: 1,
        max_size: 1,
        keep_alive: Duration::MAX,
        core_timeout: false,
        queue_capacity: None,
        on_reject: Policy::Abort,
    };
    let pool = Pool::with_pause_points(options, || {}, thread::yield_now)?;
    let (ran, runs) = channel();
    let task = Task::new(1, move |_| ran.send(()).unwrap());
    thread::scope(|scope| {
        let submit = scope.spawn(|| pool.submit(task));
        pool.shutdown();
        pool.await_termination();
        let ran_in_time = runs.try_recv().is_ok();
        assert_eq!(submit.join().unwrap()? == Admission::Accepted, ran_in_time);
        Ok(())
    })
}
