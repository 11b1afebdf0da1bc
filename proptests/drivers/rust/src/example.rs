//! Small races for `tidypool run`, in an ordinary build. An argument names one; the default is all.

use std::sync::mpsc::{channel, sync_channel};
use std::{env, io, thread, time::Duration};
use tidypool::{Admission, Options, Policy, Pool, Task};

const ONE_WORKER: Options = Options {
    core_size: 1,
    max_size: 1,
    keep_alive: Duration::MAX,
    core_timeout: false,
    queue_capacity: None,
    on_reject: Policy::Abort,
};

fn submit_against_shutdown() -> io::Result<()> {
    let pool = Pool::new(ONE_WORKER, || {})?;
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

fn two_shutdowns() -> io::Result<()> {
    let (terminated, terminations) = sync_channel(2);
    let pool = Pool::new(ONE_WORKER, move || terminated.send(()).unwrap())?;
    thread::scope(|scope| {
        scope.spawn(|| pool.shutdown());
        pool.shutdown();
    });
    assert_eq!(terminations.try_iter().count(), 1);
    Ok(())
}

fn submits_against_retirement() -> io::Result<()> {
    let options = Options {
        keep_alive: Duration::ZERO,
        core_timeout: true,
        ..ONE_WORKER
    };
    let pool = Pool::new(options, || {})?;
    let submit_and_wait = || {
        let (ran, runs) = channel();
        pool.submit(Task::new(1, move |_| ran.send(()).unwrap()))?;
        runs.recv().unwrap();
        io::Result::Ok(())
    };
    thread::scope(|scope| {
        let other = scope.spawn(submit_and_wait);
        submit_and_wait().and(other.join().unwrap())
    })?;
    assert_eq!(pool.stats().largest, 1);
    Ok(())
}

fn remove_against_take() -> io::Result<()> {
    let pool = Pool::new(ONE_WORKER, || {})?;
    for id in 1..=3 {
        pool.submit(Task::new(id, |_| {}))?;
    }
    assert_eq!(pool.remove(2).map_or(2, |task| task.id()), 2);
    Ok(())
}

fn main() -> io::Result<()> {
    let wanted = |name| env::args().nth(1).map_or(true, |only| only == name);
    if wanted("submit_against_shutdown") {
        submit_against_shutdown()?;
    }
    if wanted("two_shutdowns") {
        two_shutdowns()?;
    }
    if wanted("submits_against_retirement") {
        submits_against_retirement()?;
    }
    if wanted("remove_against_take") {
        remove_against_take()?;
    }
    Ok(())
}
