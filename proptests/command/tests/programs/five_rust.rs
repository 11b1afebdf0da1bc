use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::Mutex;
use std::thread;

fn in_two_threads(own: impl Fn(), others: impl Fn() + Send) {
    thread::scope(|scope| {
        scope.spawn(others);
        own();
    });
}

#[test]
fn sum() {
    let total = AtomicUsize::new(0);
    let add = || {
        total.fetch_add(1, SeqCst);
    };
    in_two_threads(add, add);
    assert_eq!(total.into_inner(), 2);
}

#[test]
fn sum_with_a_gap() {
    let total = AtomicUsize::new(0);
    let add = || {
        let seen = total.load(SeqCst);
        thread::yield_now();
        total.store(seen + 1, SeqCst);
    };
    in_two_threads(add, add);
    assert_eq!(total.into_inner(), 2);
}

#[test]
fn locks() {
    let (first, second) = (Mutex::new(()), Mutex::new(()));
    let take = |one: &Mutex<()>, other: &Mutex<()>| {
        let _held = one.lock();
        thread::yield_now();
        let _also = other.lock();
    };
    in_two_threads(|| take(&first, &second), || take(&second, &first));
}

#[test]
#[ignore]
fn skips() {
    unreachable!();
}

#[test]
fn alone() {}
