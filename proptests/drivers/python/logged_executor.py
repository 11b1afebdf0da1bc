"""Wraps any concurrent.futures.Executor, and logs it for `tidypool check`.

Copy this file into your project: it needs Python 3.10 and nothing else.

    with LoggedExecutor(ThreadPoolExecutor(4), "run.jsonl") as pool:
        pool.submit(print, "hello")

Wrap the executor while it is new, and make every later call through the
wrapper.
"""

import itertools
import json
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
Fields = dict[str, Any]


def _append(path: str, line: Fields) -> None:
    # One write to a file in append mode is atomic. That keeps the lines in
    # order even when a process pool's workers write some of them.
    try:
        with open(path, "ab", buffering=0) as log:
            log.write(json.dumps(line).encode() + b"\n")
    except OSError as error:
        warnings.warn(f"the executor's log has lost a line: {error}")


def _log(path: str, event: str, **fields: Any) -> None:
    thread = f"{threading.current_thread().name}#{threading.get_native_id()}"
    _append(path, {"event": event, "thread": thread, **fields,
                   "time": round(time.time(), 6)})


def _run(path: str, task: int, work: Callable[..., R], /,
         *args: Any, **kwargs: Any) -> R:
    _log(path, "start", task=task)
    try:
        return work(*args, **kwargs)
    finally:
        _log(path, "end", task=task)


def _last_events(path: str, tasks: set[int]) -> dict[int, Fields]:
    """The last line of each task that is its submit, its start or its fate."""
    last = {}
    with open(path, "rb") as log:
        for text in log:
            with suppress(ValueError):  # A dying process may cut its line.
                line = json.loads(text)
                if line.get("task") in tasks and line.get("op") != "cancel":
                    last[line["task"]] = line
    return last


class _Caller(threading.local):
    """What this thread's shutdown has cancelled, while it is in one."""

    cancelled: list[int] | None = None


class LoggedExecutor(Executor):
    """Writes the log to `path`, in place of what was there."""

    def __init__(self, executor: Executor,
                 path: str | os.PathLike[str]) -> None:
        self._executor = executor
        self._path = os.path.abspath(path)
        self._names = itertools.count(1)
        self._caller = _Caller()
        self._failed: set[int] = set()  # Their futures hold an exception.
        self._has_ended = False
        self._lock = threading.Lock()  # For those two.
        with open(self._path, "w", encoding="utf-8") as log:
            print(json.dumps({"format": 1}), file=log)

    def submit(self, fn: Callable[P, R], /,
               *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        return self.submit_as(next(self._names), fn, *args, **kwargs)

    def submit_as(self, task: int, fn: Callable[..., R], /,
                  *args: Any, **kwargs: Any) -> Future[R]:
        """Submits under a name of your own."""
        with self.call("submit", task=task) as returned:
            try:
                future = self._executor.submit(
                    _run, self._path, task, fn, *args, **kwargs)
            except RuntimeError as error:
                if not isinstance(error, BrokenExecutor):
                    returned["result"] = "rejected"
                raise
            self._watch(task, future)
            returned["result"] = "accepted"
        return future

    def shutdown(self, wait: bool = True, *,
                 cancel_futures: bool = False) -> None:
        with ExitStack() as calls:
            if wait:
                waited = calls.enter_context(self.call("await_termination"))
            returned = calls.enter_context(
                self.call("shutdown_now" if cancel_futures else "shutdown"))
            tasks: list[int] | None = [] if cancel_futures else None
            with self._cancelling(tasks):
                # First, since a wait that is cut short undoes nothing.
                returned["result"] = tasks
                self._executor.shutdown(wait, cancel_futures=cancel_futures)
            if wait:
                self._account_for_failures()
                waited["result"] = True

    def quiescent(self) -> None:
        """Ends the log. Only if no task runs and nothing more can happen."""
        self._account_for_failures()
        _log(self._path, "quiescent")

    @contextmanager
    def call(self, op: str, **arguments: Any) -> Iterator[Fields]:
        """Logs the block as a call. It is to set "result" in what it gets."""
        returned: Fields = {"result": "error"}
        _log(self._path, "call", op=op, **arguments)
        try:
            yield returned
        finally:
            _log(self._path, "return", op=op, **returned)

    @contextmanager
    def _cancelling(self, tasks: list[int] | None) -> Iterator[None]:
        outer, self._caller.cancelled = self._caller.cancelled, tasks
        try:
            yield
        finally:
            self._caller.cancelled = outer

    def _account_for_failures(self) -> None:
        """Logs the fate of each task that failed and could not say so.

        One that cannot be pickled never starts, and one whose process dies
        never ends. Only the log shows which, and only once no worker is left:
        a broken pool fails its futures before it ends its other processes.
        """
        with self._lock:
            self._has_ended = True
            tasks, self._failed = self._failed, set()
            if not tasks or not os.path.isfile(self._path):
                return
            for task, line in _last_events(self._path, tasks).items():
                if line["event"] == "call":
                    _log(self._path, "dropped", task=task)
                elif line["event"] == "start":
                    _log(self._path, "end", task=task, thread=line["thread"])

    def _watch(self, task: int, future: Future[R]) -> None:
        """Logs the future's cancelling, whoever does it, and its failure."""
        plain_cancel = future.cancel
        is_logged = False

        def cancel() -> bool:
            nonlocal is_logged
            if future.done() or self._caller.cancelled is not None:
                return plain_cancel()
            with self.call("cancel", task=task) as returned:
                is_logged = True
                returned["result"] = succeeded = plain_cancel()
            return succeeded

        def on_done(_: Future[R]) -> None:
            delattr(future, "cancel")  # It refers to the future.
            if future.cancelled() and self._caller.cancelled is not None:
                self._caller.cancelled.append(task)
            elif future.cancelled() and not is_logged:
                _log(self._path, "dropped", task=task)
            elif not future.cancelled() and future.exception() is not None:
                with self._lock:
                    self._failed.add(task)
                if self._has_ended:
                    self._account_for_failures()

        setattr(future, "cancel", cancel)
        future.add_done_callback(on_done)
