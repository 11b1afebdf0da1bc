"""How many schedules `tidypool run` makes for the cost of starting the same program once.

The cost is processor time, of all the processes, so other work on the machine hardly counts.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "proptests/command/tests/programs"
TIDYPOOL = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build/release/bin/tidypool")
ROUNDS = 3
STARTS = 50

# In each, two threads add to one total: how to build it, its arguments, and how many schedules.
KINDS = {
    "C": ("gcc -O1 -g -pthread timed.c", "sound", 50_000),
    "GoogleTest": ("g++ -O1 -g -xc five.c -xc++ five_gtest.cpp -lgtest -pthread",
                   "--gtest_filter=Five.sum*-*x", 3_000),
    "Rust": ("rustc --test --edition 2021 -g five_rust.rs", "--exact sum", 1_000),
    "ThreadSanitizer": ("gcc -O1 -g -fsanitize=thread timed.c", "sound", 100),
}


def cost_of(words: list[str], times: int = 1) -> float:
    """The processor time of one run."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for _ in range(times):
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / times


def rates_of(program: list[str], schedules: int) -> tuple[float, float]:
    search = [TIDYPOOL, "run", f"--schedules={schedules}", "--", *program]
    return 1 / cost_of(program, STARTS), schedules / cost_of(search)


def main() -> None:
    print("| program | starts a second | schedules a second | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for kind, (build, arguments, count) in KINDS.items():
            program = f"{folder}/{kind}"
            subprocess.run([*build.split(), "-o", program], cwd=PROGRAMS, check=True)
            rounds = [rates_of([program, *arguments.split()], count) for _ in range(ROUNDS)]
            starts, schedules = (statistics.median(rates) for rates in zip(*rounds))
            print(f"| {kind} | {starts:,.0f} | {schedules:,.0f} | {schedules / starts:.1f} |")


if __name__ == "__main__":
    main()
