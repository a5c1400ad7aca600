"""The runner that the end-to-end suites share.

    from harness import Suite, expect_equal, need_root

    suite = Suite(__doc__)
    suite.parser.add_argument("--seed", type=int, default=1)    # --bin and case names are there already

    @suite.fixture                       # optional: entered once, and what it yields is passed to each case
    def control_plane(options):
        need_root()                      # a skip here skips every case
        with tempfile.TemporaryDirectory() as folder, ControlPlane(folder) as plane:
            yield plane

    @suite.case                          # named binds-a-pod; with no fixture it is passed the options
    def binds_a_pod(plane):
        expect_equal(..., "n1")

    suite.add("a-generated-name", function)
    suite.main()

Start a suite with scripts/python, which finds this package and tests/acceptance. Its arguments are regular
expressions that select cases by name. A case fails by raising anything but Skip. With CI=true a skip fails too.
"""

import argparse
import contextlib
import os
import re
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Failure(Exception):
    """An expectation that did not hold."""


class Skip(Exception):
    """This machine cannot run the case; the message says why."""


def expect(condition, message):
    if not condition:
        raise Failure(message)


def expect_equal(actual, wanted, what="value"):
    expect(actual == wanted, f"{what} is {actual!r}, not {wanted!r}")


def eventually(check, seconds=15, pause=0.05):
    """Call check until it stops raising, and return its result; past the deadline its last error stands."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (Failure, AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(pause)


def need_root():
    if os.geteuid() != 0:
        raise Skip("needs root")


def need_programs(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        raise Skip(f"needs {', '.join(missing)} on PATH")


class Suite:
    def __init__(self, description=None):
        self.parser = argparse.ArgumentParser(description=description,
                                              formatter_class=argparse.RawDescriptionHelpFormatter)
        self.parser.add_argument("names", nargs="*", help="regular expressions; only matching cases run")
        self.parser.add_argument("--list", action="store_true", help="print the cases' names")
        self.parser.add_argument("--bin", type=lambda text: Path(text).resolve(), default=ROOT / "build" / "bin",
                                 help="the folder with berth's programs")
        self.cases, self.tally, self.options = {}, Counter(), None
        self.enter = contextlib.nullcontext

    def add(self, name, function):
        expect(name not in self.cases, f"two cases are named {name}")
        self.cases[name] = function

    def case(self, function):
        self.add(function.__name__.replace("_", "-"), function)
        return function

    def fixture(self, generator):
        self.enter = contextlib.contextmanager(generator)
        return self.enter

    def record(self, name, error=None):
        if error is None:
            outcome, line = "passed", f"ok    {name}"
        elif not isinstance(error, Skip):
            outcome, line = "failed", f"FAIL  {name}: {error}"
            if not isinstance(error, Failure):
                traceback.print_exception(error, file=sys.stdout)
        elif os.environ.get("CI") == "true":
            outcome, line = "failed", f"FAIL  {name}: {error}, and CI allows no skip"
        else:
            outcome, line = "skipped", f"skip  {name}: {error}"
        self.tally[outcome] += 1
        print(line, flush=True)

    def run(self, names):
        waiting = list(names)
        try:
            with self.enter(self.options) as shared:
                while waiting:
                    name = waiting.pop(0)
                    try:
                        self.cases[name](shared)
                        self.record(name)
                    except Exception as error:
                        self.record(name, error)
        except Exception as error:
            for name in waiting or ["clean-up"]:
                self.record(name, error)

    def main(self, options=None):
        """Run the selected cases and exit. Pass options if the cases had to be made from them."""
        self.options = options or self.parser.parse_args()
        names = [name for name in self.cases if any(re.search(word, name) for word in self.options.names or [""])]
        if not names:
            sys.exit(f"no case matches {' '.join(self.options.names)}")
        if self.options.list:
            print("\n".join(names))
            sys.exit()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so that servers are stopped
        self.run(names)
        skipped = f", {self.tally['skipped']} skipped" if self.tally["skipped"] else ""
        print(f"{self.tally['passed']} passed, {self.tally['failed']} failed{skipped}")
        sys.exit(1 if self.tally["failed"] else 0)
