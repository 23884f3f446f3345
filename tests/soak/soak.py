#!/usr/bin/python3
"""Many readers on a mount with little memory, while the table commits and expires."""

import argparse
import collections
import os
import random
import re
import signal
import statistics
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from history import History
from reader import WEIGHTS, Reader, opened, output

from support import Mount, wait_until
from support.mounting import is_mounted

READERS = 32
OPTIONS = ["memory=64K", "refresh=0.2", "auto_unmount"]
# Readers wait for a step that is slow, so one that never ends cannot blame the load.
SLOW_SECONDS, STUCK_SECONDS = 60, 240
LS_SECONDS = 20
TREND_SECONDS = 120  # a shorter run is all warming up
# The last quarter's median may exceed the second's by a fifth, and by this.
SLACK = {"resident MB": 8, "descriptors": 16, "threads": 16, "inodes": 100}


class Soak:
    def __init__(self, mount, history, seed):
        self.mount, self.history, self.seed = mount, history, seed
        self.stop, self.is_waiting = threading.Event(), False
        self.longest = 0, ""
        self.failures, self.samples, self.ls_seconds = [], [], []
        self.doing = {}  # by thread: what, since when, and for how long it may
        self.lock = threading.Lock()
        self.counts = collections.Counter()

    def step(self, name, action, *arguments, limit=STUCK_SECONDS):
        self.doing[threading.get_ident()] = name, time.monotonic(), limit
        action(*arguments)
        del self.doing[threading.get_ident()]
        self.count(name)

    def count(self, name):
        with self.lock:
            self.counts[name] += 1

    def start(self, work, *arguments):
        def guarded():
            try:
                work(*arguments)
            except Exception:
                self.failures.append(traceback.format_exc())

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def read(self, number):
        """The first steps are dealt out, so that the shortest run has some of each."""
        pick, names = random.Random(f"{self.seed} {number}"), list(WEIGHTS)
        reader, name = Reader(self.mount, self.history, pick), names[number % len(names)]
        while not self.stop.is_set():
            with self.history.lease() as offered:
                self.step(name, getattr(reader, name), offered)
            (name,) = pick.choices(names, WEIGHTS.values())
            while self.is_waiting and not self.stop.is_set():
                time.sleep(0.1)

    def commit(self):
        version = self.history.commit()
        if version.number % 5 == 0:
            self.mount.process.send_signal(signal.SIGHUP)
            self.count("SIGHUP")
        while self.mount.link("current") != version.snapshot.folder:
            time.sleep(0.02)
        self.history.visible = version.number

    def write(self):
        while not self.stop.wait(0.2):
            if not self.history.is_full():
                self.step("commit", self.commit)

    def look(self):
        start = time.monotonic()
        assert b"rows.csv" in output("ls", "-l", self.mount, self.mount / "current/")
        self.ls_seconds.append(time.monotonic() - start)

    def usage(self):
        process = Path(f"/proc/{self.mount.process.pid}")
        status = dict(re.findall(r"(\w+):\s*(\d+)", (process / "status").read_text()))
        return {
            "resident MB": int(status["VmRSS"]) >> 10,
            "descriptors": len(os.listdir(process / "fd")),
            "threads": int(status["Threads"]),
            "inodes": self.mount.stats()["inodes"],
        }

    def watch(self):
        while not self.stop.wait(0.5):
            with self.history.lease():
                self.step("ls beside them", self.look, limit=LS_SECONDS)
            self.step("sample", lambda: self.samples.append(self.usage()))

    def check_health(self):
        assert self.mount.process.poll() is None, "the daemon ended"
        assert not self.failures, self.failures[0]
        now, steps = time.monotonic(), list(self.doing.values())
        for name, since, limit in steps:
            assert now - since < limit, f"{name} is stuck"
            self.longest = max(self.longest, (now - since, name))
        self.is_waiting = any(now - since > SLOW_SECONDS for _, since, _ in steps)

    def run(self, seconds):
        threads = [self.start(self.read, number) for number in range(READERS)]
        threads += [self.start(self.write), self.start(self.watch)]
        end = time.monotonic() + seconds
        try:
            while any(thread.is_alive() for thread in threads):
                time.sleep(0.1)
                self.check_health()
                if time.monotonic() > end and self.counts["SIGHUP"]:
                    self.stop.set()
            self.check_health()
        except BaseException:
            self.mount.expected_status = -signal.SIGKILL
            self.mount.process.kill()  # frees the readers
            raise
        finally:
            self.stop.set()

    def check_rest(self, before):
        """With the readers gone, nothing that they caused is left running or open."""
        mount = self.mount
        wait_until(lambda: mount.stats()["open_scans"] == 0)
        wait_until(lambda: not mount.tsv(".icebergfs/activity"))
        wait_until(lambda: self.usage()["descriptors"] <= before["descriptors"] + 2)
        wait_until(lambda: mount.stats()["table_versions"] <= 2)
        # The budget is small on purpose, and the mount says so.
        problems = [line for line in mount.errors().splitlines() if "raise memory=" not in line]
        assert not problems, problems
        assert mount.stats()["derived_cache_evictions"] > 0, "memory= was never felt"

    def check_trends(self, is_judged):
        print("medians of each quarter" + ("" if is_judged else " (too short to judge)") + ":")
        size, rising = len(self.samples) / 4, []
        for name, slack in SLACK.items():
            values = [sample[name] for sample in self.samples]
            parts = [values[int(n * size) : int((n + 1) * size) + 1] for n in range(4)]
            medians = [statistics.median_low(part) for part in parts]
            print(f"  {name}: {', '.join(map(str, medians))}; at most {max(values)}")
            rising += [name] if medians[3] > 1.2 * medians[1] + slack else []
        assert not (is_judged and rising), f"still rising: {', '.join(rising)}"

    def print_counts(self):
        print(", ".join(f"{name} {count}" for name, count in sorted(self.counts.items())))
        middle, most = statistics.median(self.ls_seconds), max(self.ls_seconds)
        print(f"ls -l beside the readers: median {middle:.3f} s, at most {most:.3f} s")
        print("the longest step: {:.1f} s, {}".format(*self.longest))


def kill(mount):
    """With a file open, which must not keep the mount."""
    with opened(mount / "rows.csv") as descriptor:
        assert os.read(descriptor, 3) == b"id,"
        mount.expected_status = -signal.SIGKILL
        mount.process.kill()
        wait_until(lambda: not is_mounted(mount.path))
    assert os.listdir(mount) == []


def soak(seconds, seed, folder):
    history, point = History(folder / "table", seed), folder / "mount"
    point.mkdir()
    settings = {"timeout": seconds + 3 * STUCK_SECONDS}
    with Mount(history.table, point, *OPTIONS, **settings) as mount:
        test = Soak(mount, history, seed)
        before = test.usage()
        test.run(seconds)
        test.print_counts()
        test.check_trends(seconds >= TREND_SECONDS)
        test.check_rest(before)
        kill(mount)
    with Mount(history.table, point, **settings) as mount, history.lease() as offered:
        assert mount.read("rows.csv") == offered[-1].texts["rows.csv"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    os.environ["ICEBERGFS"] = arguments.binary
    try:
        with tempfile.TemporaryDirectory() as folder:
            soak(arguments.seconds, arguments.seed, Path(folder))
    except Exception:
        traceback.print_exc()
        print("0 passed, 1 failed")
        return 1
    print("1 passed, 0 failed")
    return 0


if __name__ == "__main__":
    sys.exit(main())
