//! The Rust port behind the driver protocol of docs/formats.md.

mod gates;
mod race;

use gates::Gates;
use serde_json::{from_value, json, Value};
use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::Arc;
use std::time::Duration;
use tidypool::{Admission, Options, Policy, Pool, RunState, Statistics, Task};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const KEEP_ALIVE: Duration = Duration::from_secs(86_400);

fn options(config: &Value, keep_alive: Duration) -> Result<Options> {
    Ok(Options {
        core_size: from_value(config["core_size"].clone())?,
        max_size: from_value(config["max_size"].clone())?,
        keep_alive,
        core_timeout: config["core_timeout"] == true,
        queue_capacity: from_value(config["queue_capacity"].clone())?,
        on_reject: match config["on_reject"].as_str() {
            Some("abort") => Policy::Abort,
            Some("caller_runs") => Policy::CallerRuns,
            Some("discard") => Policy::Discard,
            Some("discard_oldest") => Policy::DiscardOldest,
            _ => return Err(format!("unknown policy {}", config["on_reject"]).into()),
        },
    })
}

/// Makes one call on the pool, and returns its result if it has one. `keep` gets each task that the
/// pool gives back.
fn call(
    pool: &Pool,
    step: &Value,
    make_task: impl FnOnce(i64) -> Task,
    keep: impl Fn(Task),
) -> Result<Option<Value>> {
    let task = || step["task"].as_i64().ok_or("task must be an integer");
    let size = || from_value::<usize>(step["value"].clone());
    let result = |value: Value| Ok(Some(value));
    match step["op"].as_str().ok_or("no op")? {
        "submit" => {
            return result(json!(match pool.submit(make_task(task()?))? {
                Admission::Accepted => "accepted",
                Admission::RanInCaller => "ran_in_caller",
                Admission::Discarded => "discarded",
                Admission::Rejected => "rejected",
            }))
        }
        "remove" => return result(pool.remove(task()?).map(keep).is_some().into()),
        "prestart_one" => return result(pool.prestart_one()?.into()),
        "prestart_all" => return result(pool.prestart_all()?.into()),
        "shutdown_now" => {
            let tasks = pool.shutdown_now();
            let ids = tasks.iter().map(Task::id).collect();
            tasks.into_iter().for_each(keep);
            return result(ids);
        }
        "await_termination" => {
            let limit = Duration::from_millis(from_value(step["limit_ms"].clone())?);
            return result(pool.await_termination_for(limit).into());
        }
        "shutdown" => pool.shutdown(),
        "set_core_size" => pool.set_core_size(size()?)?,
        "set_max_size" => pool.set_max_size(size()?)?,
        "set_core_timeout" => pool.set_core_timeout(step["value"] == true),
        op => return Err(format!("unknown op {op}").into()),
    }
    Ok(None)
}

/// One scenario's pool and its tasks.
struct Subject {
    pool: Pool,
    gates: Gates,
    terminated_calls: Arc<AtomicUsize>,
}

impl Subject {
    fn new(config: &Value) -> Result<Self> {
        let terminated_calls = Arc::new(AtomicUsize::new(0));
        let calls = Arc::clone(&terminated_calls);
        let pool = Pool::new(options(config, KEEP_ALIVE)?, move || {
            calls.fetch_add(1, SeqCst);
        })?;
        Ok(Self {
            pool,
            gates: Gates::default(),
            terminated_calls,
        })
    }

    /// Carries out one step, and returns its result if it has one.
    fn apply(&self, op: &str, step: &Value) -> Result<Option<Value>> {
        let pool = &self.pool;
        let task = || step["task"].as_i64().ok_or("task must be an integer");
        let ignores_interrupts = step["on_interrupt"] == "ignore";
        match op {
            "finish" => self
                .gates
                .finish(task()?, step["ending"].as_str().ok_or("no ending")?),
            "expire" => {
                pool.set_keep_alive(Duration::ZERO);
                self.settle();
                pool.set_keep_alive(KEEP_ALIVE);
            }
            "observe" => {}
            _ => {
                return call(
                    pool,
                    step,
                    |id| self.gates.task(id, ignores_interrupts),
                    drop,
                )
            }
        }
        Ok(None)
    }

    /// Waits until every worker is asleep or rests at a gate. The gates are read first: a task
    /// that rests stays so until the next step, so the count still holds for the pool's snapshot.
    fn settle(&self) -> Statistics {
        let mut pause = Duration::from_micros(20);
        loop {
            let resting = self.gates.resting();
            let stats = self.pool.stats();
            if resting + stats.asleep == stats.workers && stats.state != RunState::Tidying {
                return stats;
            }
            std::thread::sleep(pause);
            pause = Duration::from_millis(1).min(pause * 2);
        }
    }

    fn observe(&self) -> Value {
        let stats = self.settle();
        json!({
            "settled": true,
            "state": format!("{:?}", stats.state).to_uppercase(),
            "workers": stats.workers,
            "largest": stats.largest,
            "running": self.gates.running(),
            "queued": stats.queued,
            "interrupted": self.gates.interrupted(),
            "completed": stats.completed,
            "terminated_calls": self.terminated_calls.load(SeqCst),
        })
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        self.pool.shutdown_now();
        for id in self.gates.running() {
            self.gates.finish(id, "return");
        }
        self.pool.await_termination();
    }
}

fn answer(subject: &mut Option<Subject>, line: &str) -> Result<Value> {
    let request: Value = serde_json::from_str(line)?;
    match request["op"].as_str().ok_or("no op")? {
        "hello" => Ok(json!({"format": 1, "name": "tidypool in Rust", "extensions": ["race"]})),
        "race" => race::run(&request),
        "new" => Ok(subject.insert(Subject::new(&request["config"])?).observe()),
        op => {
            let subject = subject.as_ref().ok_or("no pool yet")?;
            let result = subject.apply(op, &request)?;
            let mut reply = subject.observe();
            if let Some(result) = result {
                reply["result"] = result;
            }
            Ok(reply)
        }
    }
}

fn as_reply(error: &(dyn std::error::Error + 'static)) -> Value {
    let kind = error.downcast_ref().map(std::io::Error::kind);
    let is_shortage = matches!(kind, Some(ErrorKind::WouldBlock | ErrorKind::OutOfMemory));
    json!({"error": error.to_string(), "out_of_resources": is_shortage})
}

fn main() -> Result<()> {
    let mut subject = None;
    for line in std::io::stdin().lines() {
        let reply = answer(&mut subject, &line?);
        println!("{}", reply.unwrap_or_else(|error| as_reply(&*error)));
    }
    Ok(())
}
