"""Holds the logger's output against `tidypool check`, named by $TIDYPOOL."""

import json
import os
import signal
import subprocess
import tempfile
import threading
import unittest
from concurrent.futures import (BrokenExecutor, Executor, Future,
                                ProcessPoolExecutor, ThreadPoolExecutor)

from logged_executor import LoggedExecutor


class Forgetful(Executor):
    def submit(self, fn, /, *args, **kwargs):
        return Future()


class LoggerTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = os.path.join(folder.name, "run.jsonl")

    def check(self):
        command = [os.environ["TIDYPOOL"], "check", "--json", self.path]
        return json.loads(subprocess.run(command, capture_output=True).stdout)

    def lines(self, **fields):
        with open(self.path, encoding="utf-8") as log:
            return [line for line in map(json.loads, log)
                    if fields.items() <= line.items()]

    def test_threads_and_processes_give_results_and_pass(self):
        for kind in ThreadPoolExecutor, ProcessPoolExecutor:
            with self.subTest(kind):
                with LoggedExecutor(kind(2), self.path) as pool:
                    self.assertEqual(list(pool.map(abs, range(0, -20, -1))),
                                     list(range(20)))
                    self.assertIsInstance(pool.submit(int, "x").exception(),
                                          ValueError)
                    self.assertEqual(pool.submit(dict, task=1).result(),
                                     {"task": 1})
                self.assertRaises(RuntimeError, pool.submit, abs, 1)
                self.assertEqual(self.check()["verdict"], "pass")
                self.assertEqual(len(self.lines(event="end")), 22)
                self.assertEqual(len(self.lines(result="rejected")), 1)

    def test_cancelled_tasks_have_a_fate(self):
        pool = LoggedExecutor(ThreadPoolExecutor(1), self.path)
        gate = threading.Barrier(2)
        pool.submit(lambda: (gate.wait(), gate.wait()))
        gate.wait()
        futures = [pool.submit(abs, 1) for _ in range(3)]
        self.assertTrue(futures[1].cancel())
        pool.shutdown(wait=False, cancel_futures=True)
        gate.wait()
        pool.shutdown()
        self.assertEqual(self.check()["verdict"], "pass")
        self.assertTrue(self.lines(op="cancel", task=3))
        self.assertTrue(self.lines(op="shutdown_now", result=[2, 4]))

    def test_a_cancel_from_a_callback_is_logged(self):
        with LoggedExecutor(Forgetful(), self.path) as pool:
            first, second = pool.submit(abs, 1), pool.submit(abs, 2)
            first.add_done_callback(lambda _: second.cancel())
            first.cancel()
        self.assertEqual(self.check()["verdict"], "pass")
        self.assertTrue(self.lines(op="cancel", task=2))

    def test_a_task_that_fails_before_it_starts_is_dropped(self):
        for executor, work in ((ProcessPoolExecutor(1), lambda: 1),
                               (ThreadPoolExecutor(1, "", int, "x"), int)):
            with self.subTest(executor):
                with LoggedExecutor(executor, self.path) as pool:
                    self.assertIsNotNone(pool.submit(work).exception())
                self.assertEqual(self.check()["verdict"], "pass")
                self.assertTrue(self.lines(event="dropped", task=1))

    def test_a_task_whose_process_dies_has_ended(self):
        with LoggedExecutor(ProcessPoolExecutor(2), self.path) as pool:
            pool.submit(signal.pause)
            self.assertIsInstance(pool.submit(os._exit, 1).exception(),
                                  BrokenExecutor)
        self.assertEqual(self.check()["verdict"], "pass")
        self.assertTrue(self.lines(event="end", task=2))

    def test_a_task_whose_result_cannot_be_pickled_has_one_fate(self):
        with LoggedExecutor(ProcessPoolExecutor(1), self.path) as pool:
            self.assertIsNotNone(pool.submit(memoryview, b"").exception())
        self.assertEqual(self.check()["verdict"], "pass")
        self.assertFalse(self.lines(event="dropped"))

    def test_a_lost_task_shows(self):
        with LoggedExecutor(Forgetful(), self.path) as pool:
            pool.submit(abs, 1)
        self.assertEqual(self.check()["broken"], ["no_task_lost"])


if __name__ == "__main__":
    unittest.main()
