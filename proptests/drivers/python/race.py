"""The race extension of docs/formats.md, for Python's ThreadPoolExecutor."""

import concurrent.futures.thread
import itertools
import json
import tempfile
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from types import FrameType
from typing import Any

from logged_executor import LoggedExecutor

Message = dict[str, Any]


class Round:
    """One request. Each line of the pool's own source is a pause point."""

    def __init__(self, request: Message, log: str) -> None:
        self.delays = {delay["point"]: delay["us"] / 1e6
                       for delay in request["delays"]}
        self.points = itertools.count(1)
        self.futures: dict[int, Future[None]] = {}
        self.pool = ThreadPoolExecutor(request["config"]["max_size"], "worker")
        self.logged = LoggedExecutor(self.pool, log)

    def trace(self, frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code.co_filename != concurrent.futures.thread.__file__:
            return None
        if event == "line" and (delay := self.delays.get(next(self.points))):
            time.sleep(delay)
        return self.trace

    def run_together(self, lists: dict[str, list[Message]]) -> None:
        ready = threading.Barrier(len(lists))
        threads = [threading.Thread(target=self.perform, name=name,
                                    args=(ready, steps))
                   for name, steps in lists.items()]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def perform(self, ready: threading.Barrier, steps: list[Message]) -> None:
        ready.wait()
        for step in steps:
            match step["op"]:
                case "submit":
                    with suppress(RuntimeError):  # The refusal is in the log.
                        self.futures[step["task"]] = self.logged.submit_as(
                            step["task"], time.sleep, step["work_us"] / 1e6)
                case "remove":
                    if future := self.futures.get(step["task"]):
                        future.cancel()
                case "shutdown":
                    self.logged.shutdown(wait=False)
                case "shutdown_now":
                    self.logged.shutdown(wait=False, cancel_futures=True)
                case "await_termination":
                    self.await_termination(step["limit_ms"] / 1e3)
                case op:
                    raise ValueError(f"unknown op {op}")

    def await_termination(self, limit: float) -> None:
        # The pool's own wait has no limit.
        waiter = threading.Thread(target=self.pool.shutdown, daemon=True)
        with self.logged.call("await_termination") as returned:
            waiter.start()
            waiter.join(limit)
            returned["result"] = not waiter.is_alive()


def run_round(request: Message) -> Message:
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
        race = Round(request, log.name)
        threading.settrace(race.trace)
        race.run_together({chr(ord("A") + place): steps
                           for place, steps in enumerate(request["threads"])})
        race.run_together({"main": request["then"]})
        return {"events": [json.loads(line) for line in log][1:],
                "points": next(race.points) - 1}
