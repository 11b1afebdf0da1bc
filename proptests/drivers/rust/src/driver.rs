//! The Rust port behind the driver protocol of docs/formats.md.

mod gates;

use gates::Gates;
use serde_json::{from_value, json, Value};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::Arc;
use std::time::Duration;
use tidypool::{Admission, Options, Policy, Pool, RunState, Statistics, Task};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const KEEP_ALIVE: Duration = Duration::from_secs(86_400);

/// One scenario's pool and its tasks.
struct Subject {
    pool: Pool,
    gates: Gates,
    terminated_calls: Arc<AtomicUsize>,
}

impl Subject {
    fn new(config: &Value) -> Result<Self> {
        let options = Options {
            core_size: from_value(config["core_size"].clone())?,
            max_size: from_value(config["max_size"].clone())?,
            keep_alive: KEEP_ALIVE,
            core_timeout: config["core_timeout"] == true,
            queue_capacity: from_value(config["queue_capacity"].clone())?,
            on_reject: match config["on_reject"].as_str() {
                Some("abort") => Policy::Abort,
                Some("caller_runs") => Policy::CallerRuns,
                Some("discard") => Policy::Discard,
                Some("discard_oldest") => Policy::DiscardOldest,
                _ => return Err(format!("unknown policy {}", config["on_reject"]).into()),
            },
        };
        let terminated_calls = Arc::new(AtomicUsize::new(0));
        let calls = Arc::clone(&terminated_calls);
        let pool = Pool::new(options, move || {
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
        let size = || from_value::<usize>(step["value"].clone());
        let result = |value: Value| Ok(Some(value));
        match op {
            "submit" => {
                return result(
                    self.submit(task()?, step["on_interrupt"] == "ignore")?
                        .into(),
                )
            }
            "remove" => return result(pool.remove(task()?).is_some().into()),
            "prestart_one" => return result(pool.prestart_one()?.into()),
            "prestart_all" => return result(pool.prestart_all()?.into()),
            "shutdown_now" => return result(pool.shutdown_now().iter().map(Task::id).collect()),
            "shutdown" => pool.shutdown(),
            "finish" => self
                .gates
                .finish(task()?, step["ending"].as_str().ok_or("no ending")?),
            "set_core_size" => pool.resize(size()?, pool.options().max_size)?,
            "set_max_size" => pool.resize(pool.options().core_size, size()?)?,
            "set_core_timeout" => pool.set_core_timeout(step["value"] == true),
            "expire" => {
                pool.set_keep_alive(Duration::ZERO);
                self.settle();
                pool.set_keep_alive(KEEP_ALIVE);
            }
            "observe" => {}
            _ => return Err(format!("unknown op {op}").into()),
        }
        Ok(None)
    }

    fn submit(&self, id: i64, ignores_interrupts: bool) -> Result<&'static str> {
        Ok(
            match self.pool.submit(self.gates.task(id, ignores_interrupts))? {
                Admission::Accepted => "accepted",
                Admission::RanInCaller => "ran_in_caller",
                Admission::Discarded => "discarded",
                Admission::Rejected => "rejected",
            },
        )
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
        "hello" => Ok(json!({"format": 1, "name": "tidypool in Rust"})),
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

fn main() -> Result<()> {
    let mut subject = None;
    for line in std::io::stdin().lines() {
        let reply = answer(&mut subject, &line?);
        println!(
            "{}",
            reply.unwrap_or_else(|error| json!({"error": error.to_string()}))
        );
    }
    Ok(())
}
