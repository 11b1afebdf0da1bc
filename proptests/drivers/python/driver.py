#!/usr/bin/env python3
"""Python's ThreadPoolExecutor behind the protocol of docs/formats.md."""

import json
import platform
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Condition
from typing import Any

Message = dict[str, Any]

HELLO = {
    "format": 1,
    "name": f"concurrent.futures, Python {platform.python_version()}",
    "ops": ["submit", "finish", "remove", "shutdown", "shutdown_now"],
    "policies": ["abort"],
    "endings": ["return", "throw"],
    "queues": ["unbounded"],
    "elastic": False,
    "interrupts": False,
    "extensions": ["race"],
}


class Subject:
    """One scenario's pool and its gated tasks."""

    def __init__(self, workers: int) -> None:
        self.pool = ThreadPoolExecutor(workers)
        self.workers = workers
        self.is_shut_down = False
        self.futures: dict[int, Future[None]] = {}
        self.gates: dict[int, SimpleQueue[str]] = {}
        self.changed = Condition()  # Guards the three below.
        self.running: set[int] = set()
        self.cancelled: list[int] = []
        self.completed = 0

    def apply(self, step: Message) -> Message:
        """Carries out one step, and returns its result if it has one."""
        self.is_shut_down |= step["op"] in ("shutdown", "shutdown_now")
        match step["op"]:
            case "submit":
                return {"result": self.submit(step["task"])}
            case "remove":
                return {"result": self.remove(step["task"])}
            case "shutdown_now":
                earlier = len(self.cancelled)
                self.pool.shutdown(wait=False, cancel_futures=True)
                return {"result": self.cancelled[earlier:]}
            case "shutdown":
                self.pool.shutdown(wait=False)
            case "finish":
                self.gates[step["task"]].put(step["ending"])
                self.futures[step["task"]].exception()  # Waits for its end.
            case "observe":
                pass
            case op:
                raise ValueError(f"unknown op {op}")
        return {}

    def observe(self) -> Message:
        # The pool does not say when it has settled. This wait only saves the
        # checker from asking again, so the reply does not claim "settled".
        with self.changed:
            self.changed.wait_for(self.looks_settled, timeout=0.1)
            return {
                "running": sorted(self.running),
                "queued": [task for task, future in self.futures.items()
                           if not future.running() and not future.done()],
                "completed": self.completed,
            }

    def release(self) -> None:
        for gate in self.gates.values():
            gate.put("return")
        self.pool.shutdown(cancel_futures=True)

    def looks_settled(self) -> bool:
        owed = len(self.futures) - len(self.cancelled) - self.completed
        return len(self.running) == min(owed, self.workers)

    def submit(self, task: int) -> str:
        self.gates[task] = SimpleQueue()
        try:
            self.futures[task] = self.pool.submit(self.run, task)
        except RuntimeError as error:
            if not self.is_shut_down:  # Then it could not start a thread.
                raise MemoryError(error) from error
            return "rejected"
        self.futures[task].add_done_callback(lambda _: self.on_done(task))
        return "accepted"

    def remove(self, task: int) -> bool:
        # cancel() alone is also true of a future that was cancelled before.
        future = self.futures.get(task)
        return future is not None and not future.done() and future.cancel()

    def run(self, task: int) -> None:
        with self.changed:
            self.running.add(task)
            self.changed.notify()
        ending = self.gates[task].get()
        with self.changed:
            self.running.remove(task)
        if ending == "throw":
            raise RuntimeError(f"task {task} was told to throw")

    def on_done(self, task: int) -> None:
        with self.changed:
            if self.futures[task].cancelled():
                self.cancelled.append(task)
            else:
                self.completed += 1
            self.changed.notify()


def main() -> None:
    subject = Subject(1)
    try:
        for request in map(json.loads, sys.stdin):
            if request["op"] == "hello":
                reply = HELLO
            elif request["op"] == "race":
                # Only here, so that this file alone is a lock-step driver.
                from race import run_round
                reply = run_round(request)
            elif request["op"] == "new":
                subject.release()
                subject = Subject(request["config"]["max_size"])
                reply = subject.observe()
            else:
                reply = subject.apply(request) | subject.observe()
            print(json.dumps(reply), flush=True)
    except MemoryError as error:
        print(json.dumps({"error": repr(error), "out_of_resources": True}),
              flush=True)
    finally:
        subject.release()  # The interpreter joins the workers as it exits.


if __name__ == "__main__":
    main()
