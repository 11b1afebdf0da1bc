//! The `race` extension of docs/formats.md: one program on real threads, and its history.

use crate::{as_reply, call, options, Result};
use serde_json::{from_value, json, Value};
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;
use tidypool::{Pool, Task};

/// Short, so that workers time out within a round.
const KEEP_ALIVE: Duration = Duration::from_micros(200);

#[derive(Default)]
struct Entries {
    events: Vec<Value>,
    /// The tasks that have started, or that the pool has given back.
    accounted_for: HashSet<i64>,
    workers: Vec<thread::ThreadId>,
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Entries>>);

impl Log {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().expect("nothing panics under the log's lock")
    }

    fn add(&self, event: Value) {
        self.entries().events.push(event);
    }

    /// Logs what a task does. A thread of the program has a name, and a worker gets a number.
    fn add_from_task(&self, event: &str, id: i64) {
        let (me, mut entries) = (thread::current(), self.entries());
        let name = me.name().map(String::from).unwrap_or_else(|| {
            let known = entries.workers.iter().position(|other| *other == me.id());
            let place = known.unwrap_or_else(|| {
                entries.workers.push(me.id());
                entries.workers.len() - 1
            });
            format!("worker {}", place + 1)
        });
        entries.accounted_for.insert(id);
        let event = json!({"event": event, "thread": name, "task": id});
        entries.events.push(event);
    }
}

/// Travels inside a task. `discard_oldest` tells nobody whom it evicts, but it drops this.
struct Tag {
    log: Log,
    id: i64,
    may_be_evicted: bool,
}

impl Drop for Tag {
    fn drop(&mut self) {
        if self.may_be_evicted && !self.log.entries().accounted_for.contains(&self.id) {
            self.log.add(json!({"event": "dropped", "task": self.id}));
        }
    }
}

struct Round {
    pool: Pool,
    log: Log,
    evicts: bool,
}

impl Round {
    fn task(&self, id: i64, work: Duration) -> Task {
        let tag = Tag {
            log: self.log.clone(),
            id,
            may_be_evicted: self.evicts,
        };
        Task::new(id, move |interrupt| {
            tag.log.add_from_task("start", tag.id);
            thread::sleep(work);
            if interrupt.is_requested() {
                tag.log.add(json!({"event": "interrupted", "task": id}));
            }
            tag.log.add_from_task("end", id);
        })
    }

    fn perform(&self, steps: &Value) -> Result<()> {
        let me = json!(thread::current().name());
        for step in steps.as_array().ok_or("expected a list of steps")? {
            let mut line = step.clone();
            line["event"] = "call".into();
            line["thread"] = me.clone();
            self.log.add(line);
            let work = Duration::from_micros(step["work_us"].as_u64().unwrap_or(0));
            let keep = |task: Task| {
                self.log.entries().accounted_for.insert(task.id());
            };
            let result = call(&self.pool, step, |id| self.task(id, work), keep)?;
            self.log
                .add(json!({"event": "return", "thread": me, "op": step["op"], "result": result}));
        }
        Ok(())
    }
}

pub fn run(request: &Value) -> Result<Value> {
    let mut delays = HashMap::<u64, Duration>::new();
    for delay in request["delays"].as_array().into_iter().flatten() {
        let length = Duration::from_micros(from_value(delay["us"].clone())?);
        delays.insert(from_value(delay["point"].clone())?, length);
    }
    let (log, points) = (Log::default(), Arc::new(AtomicU64::new(0)));
    let (hook_log, passed) = (log.clone(), Arc::clone(&points));
    let pool = Pool::with_pause_points(
        options(&request["config"], KEEP_ALIVE)?,
        move || hook_log.add(json!({"event": "terminated"})),
        move || {
            if let Some(length) = delays.get(&(passed.fetch_add(1, SeqCst) + 1)) {
                thread::sleep(*length);
            }
        },
    )?;
    let evicts = request["config"]["on_reject"] == "discard_oldest";
    let round = &Round { pool, log, evicts };

    let lists = request["threads"].as_array().ok_or("no threads")?;
    let ready = &Barrier::new(lists.len());
    thread::scope(|scope| {
        let threads = Vec::from_iter(lists.iter().zip('A'..).map(|(steps, name)| {
            let thread = thread::Builder::new().name(name.into());
            let body = move || {
                ready.wait();
                round.perform(steps)
            };
            thread.spawn_scoped(scope, body).unwrap_or_else(|error| {
                // Those that have started would wait for this one for ever.
                println!("{}", as_reply(&error));
                std::process::exit(0)
            })
        }));
        let mut ends = threads.into_iter().map(|thread| thread.join());
        ends.try_for_each(|end| end.map_err(|_| "a call panicked")?)
    })?;
    round.perform(&request["then"])?;
    let events = std::mem::take(&mut round.log.entries().events);
    Ok(json!({"events": events, "points": points.load(SeqCst)}))
}
