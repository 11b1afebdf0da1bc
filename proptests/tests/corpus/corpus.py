"""Runs the threaded tests of suites that Debian packages under `tidypool run`.

It fails if a test fails, or has no verdict, that known.txt does not explain.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
WORK = ROOT / "build/corpus"
PYTHON = "/usr/bin/python3"
# For one schedule, if none has ended in the test's share of the time or within the usual steps.
SECONDS_FOR_A_SLOW_TEST = 60
STEPS_FOR_A_SLOW_TEST = 100_000_000

# None of these uses the network or a message bus.
GLIB = """asyncqueue once private cond mutex rec-mutex rwlock thread 1bit-mutex atomic cancellable
    mainloop onceinit task thread-deprecated thread-pool threadtests""".split()
CROSSBEAM = "golang after array iter list mpsc ready select thread_locals tick zero".split()


@dataclass
class Part:
    """One run of `tidypool run`, with the words that name its tests."""

    name: str
    words: list[str]


def output_of(*words: str | Path, folder: Path = WORK) -> str:
    return subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def as_ctest(name: str, commands: dict[str, list[str]]) -> Part:
    folder = WORK / name
    folder.mkdir(exist_ok=True)
    lines = (" ".join(f"[[{word}]]" for word in [test, *words]) for test, words in commands.items())
    (folder / "CTestTestfile.cmake").write_text("".join(f"add_test({one})\n" for one in lines))
    return Part(name, ["--ctest", str(folder)])


def glib(brief: bool) -> Iterator[Part]:
    for name in GLIB[:3] if brief else GLIB:
        yield Part(name, ["--each", "--", f"/usr/libexec/installed-tests/glib/{name}"])


def cpython(brief: bool) -> Iterator[Part]:
    for name in ["queue"] if brief else ["queue", "threading", "concurrent_futures"]:
        cases = output_of(PYTHON, "-m", "test", "--list-cases", f"test_{name}").split()
        if name == "concurrent_futures":  # The others are of pools of processes.
            cases = [one for one in cases if ".ThreadPool" in one or ".FutureTests." in one]
        if brief:
            cases = [one for one in cases if ".PyQueueTest." in one]
        yield as_ctest(name, {one: [PYTHON, "-m", "unittest", one] for one in cases})


def crate(name: str, *targets: str) -> Iterator[Part]:
    """Cargo writes beside the manifest, so it builds a copy."""
    folder = WORK / name
    if not folder.exists():
        shutil.copytree(next(Path("/usr/share/cargo/registry").glob(f"{name}-[0-9]*")), folder)
        shutil.copytree(ROOT / "proptests/drivers/rust/.cargo", folder / ".cargo")
    messages = output_of("cargo", "test", "--no-run", "--offline", "--quiet", "--target-dir",
                         WORK / "target", "--message-format=json", *targets, folder=folder)
    built = (json.loads(line) for line in messages.splitlines())
    programs = {one["target"]["name"]: one["executable"] for one in built if one.get("executable")}
    for target, program in sorted(programs.items()):
        yield Part(target, ["--each", "--", program])


def crossbeam(brief: bool) -> Iterator[Part]:
    names = CROSSBEAM[:1] if brief else CROSSBEAM
    return crate("crossbeam-channel", *(f"--test={name}" for name in names))


def rayon(brief: bool) -> Iterator[Part]:
    return iter(()) if brief else crate("rayon-core", "--lib")


def googletest(brief: bool) -> Iterator[Part]:
    sources = Path("/usr/src/googletest")

    def built(source: str) -> str:
        program = WORK / Path(source).stem
        if not program.exists():
            output_of("g++", "-g1", f"-I{sources}/googletest", sources / source, "-o", program,
                      "-lgmock", "-lgtest", "-lgtest_main", "-lgtest", "-pthread")
        return str(program)

    yield Part("port", ["--each", "--", built("googletest/test/googletest-port-test.cc")])
    if not brief:  # Each of these is a main of its own.
        stress = ["googletest/test/gtest_stress_test.cc", "googlemock/test/gmock_stress_test.cc"]
        yield as_ctest("stress", {Path(one).stem: [built(one)] for one in stress})


SUITES: dict[str, Callable[[bool], Iterator[Part]]] = {
    "glib": glib, "cpython": cpython, "crossbeam": crossbeam, "rayon": rayon,
    "googletest": googletest}


def known_in(suite: str, part: Part) -> Path:
    """Each line of known.txt is SUITE/PART and then a line for --known."""
    prefix = f"{suite}/{part.name} "
    lines = (HERE / "known.txt").read_text().splitlines(keepends=True)
    path = WORK / f"{suite}-{part.name}.known"
    path.write_text("".join(one.removeprefix(prefix) for one in lines if one.startswith(prefix)))
    return path


def run(name: str, *words: str) -> list[dict[str, Any]]:
    # Every Python process then hashes alike, and none writes beside Debian's files.
    variables = os.environ | {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
    answer = subprocess.run([words[0], "run", "--json", f"--html={name}.html", *words[1:]],
                            cwd=WORK, env=variables, stdout=subprocess.PIPE, text=True).stdout
    (WORK / f"{name}.json").write_text(answer)
    report = json.loads(answer)
    print(f"{name}: {report['text'].splitlines()[0]}", file=sys.stderr)
    tests: list[dict[str, Any]] = report["tests"]
    return tests


def is_slow(test: dict[str, Any]) -> bool:
    """Whether its first schedule did not end. One that passes must not hide what later ones did."""
    return (test.get("reason"), test["schedules"]) in [("budget", 0), ("step_limit", 1)]


def search(suite: str, part: Part, options: argparse.Namespace) -> list[dict[str, Any]]:
    name = f"{suite}-{part.name}"
    command = [str(options.tidypool), f"--jobs={options.jobs}", f"--known={known_in(suite, part)}"]
    budget = [f"--schedules={options.schedules}"] if options.schedules else []
    if options.seconds or not options.schedules:
        listed = json.loads(output_of(options.tidypool, "run", "--json", "--list", *part.words))
        budget.append(f"--time={(options.seconds or 1) * len(listed['tests'])}")
    tests = {one["name"]: one for one in run(name, *command, *budget, *part.words)}
    slow = [one["name"] for one in tests.values() if is_slow(one) and not one["known"]]
    if slow:
        names = "|".join(re.escape(one) for one in slow)
        seconds = SECONDS_FOR_A_SLOW_TEST * len(slow)
        again = run(f"{name}-slow", *command, f"--tests=^({names})$", "--schedules=1",
                    f"--step-limit={STEPS_FOR_A_SLOW_TEST}", f"--time={seconds}", *part.words)
        tests |= {one["name"]: one for one in again}
    return list(tests.values())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run corpus", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--seconds", type=float,
                        help="for each test, on average (default: 1, or no limit with --schedules)")
    parser.add_argument("--schedules", type=int, help="the most for each test")
    parser.add_argument("--brief", action="store_true", help="only a part of each suite")
    parser.add_argument("--jobs", type=int, default=0)
    parser.add_argument("--tidypool", type=Path, default=ROOT / "build/release/bin/tidypool")
    options = parser.parse_args()
    for name in set(options.suites) - set(SUITES):
        parser.error(f"there is no suite named {name}")
    return options


def main() -> int:
    options = parse_options()
    WORK.mkdir(parents=True, exist_ok=True)
    rows = ["| suite | threaded tests | pass | fail | undecided | schedules |",
            "|---|--:|--:|--:|--:|--:|"]
    surprises = []
    for suite in options.suites or SUITES:
        tally: Counter[str] = Counter()
        for part in SUITES[suite](options.brief):
            for test in search(suite, part, options):
                tally.update({test["verdict"]: 1, "schedules": test["schedules"]})
                if test["verdict"] in ("fail", "undecided") and not test["known"]:
                    what = test["findings"][0]["what"].splitlines()[0]
                    surprises.append(
                        f"{suite}/{part.name} {test['name']}  # {test['verdict']}: {what}")
        counts = [tally["pass"], tally["fail"], tally["undecided"]]
        cells = " | ".join(f"{one:,}" for one in [sum(counts), *counts, tally["schedules"]])
        if tally:
            rows.append(f"| {suite} | {cells} |")
        if tally and tally["pass"] == 0:
            surprises.append(f"{suite}: no test passed")
    print("\n".join(rows))
    if surprises:
        print("\nNot explained in known.txt; the reports are in build/corpus:")
        print("\n".join(surprises))
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
