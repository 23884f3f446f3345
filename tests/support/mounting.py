"""Running the program, with a time limit and an eye on its sanitizers."""

import contextlib
import errno
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest

from . import text

TIMEOUT_SECONDS = 120
NAMESPACE_FILES = ["README", "tables.tsv"]
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")

# A shell starts background jobs with SIGINT ignored, which the readers we interrupt would inherit.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def binary():
    if "ICEBERGFS" not in os.environ:
        pytest.exit("set ICEBERGFS to the program under test", 2)
    return os.path.abspath(os.environ["ICEBERGFS"])


def fuse_is_usable():
    return os.access("/dev/fuse", os.R_OK | os.W_OK) and shutil.which("fusermount3") is not None


def environment(more=None):
    """A sanitizer's own exit status would be 1, which passes for a clean refusal."""
    env = os.environ | (more or {})
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        env[name] = f"halt_on_error=1:exitcode=99:{env.get(name, '')}"
    return env


def option_arguments(options):
    return [argument for option in options for argument in ("-o", option)]


def run(*arguments, env=None, prefix=(), timeout=TIMEOUT_SECONDS, **settings):
    """The finished process, with stdout as bytes and stderr as text. A crash fails the test."""
    command = [*prefix, binary(), *map(os.fspath, arguments)]
    settings = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **settings}
    done = subprocess.run(
        command, stderr=subprocess.PIPE, env=environment(env), timeout=timeout, **settings
    )
    done.stderr = done.stderr.decode(errors="replace")
    assert not SANITIZER_REPORT.search(done.stderr), done.stderr
    assert done.returncode in (0, 1, 2), done.stderr
    return done


def cat(source, *paths, options=(), **settings):
    """The bytes that --cat gives."""
    done = run("--cat", source, *paths, *option_arguments(options), **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def ls(source, *path, options=(), **settings):
    """The names that --ls gives."""
    done = run("--ls", source, *path, *option_arguments(options), **settings)
    assert done.returncode == 0, done.stderr
    return [os.fsdecode(line) for line in text.lines(done.stdout)]


def folders(source, *path, **settings):
    """What --ls gives for a namespace, without the files that each one has."""
    return [name for name in ls(source, *path, **settings) if name not in NAMESPACE_FILES]


def refusal(source, *paths, options=(), **settings):
    """The message with which --cat fails."""
    done = run("--cat", source, *paths, *option_arguments(options), **settings)
    assert done.returncode == 1, f"exit {done.returncode}: {done.stdout[:300]} {done.stderr}"
    return done.stderr


def shell(script, folder, status=0, user=()):
    """The output of a bash script, in which a pipeline fails if any part of it does."""
    script = f"cd {shlex.quote(str(folder))} || exit 99\n{script}"
    done = subprocess.run(
        [*user, "bash", "-o", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return result


def mount_options(point, pid="self"):
    """The options of the mount at `point`, or None. Does not touch the mount."""
    mounts = (line.split() for line in Path(f"/proc/{pid}/mounts").read_text().splitlines())
    return next((fields[3].split(",") for fields in mounts if fields[1] == str(point)), None)


def is_mounted(point, pid="self"):
    """As the process `pid` sees it, which may have ended."""
    with contextlib.suppress(OSError):
        return mount_options(point, pid) is not None
    return False


def unmount(point, user=()):
    """Lazily, so that a descriptor left open by a failed test cannot keep it."""
    subprocess.run([*user, "fusermount3", "-uzq", point], timeout=TIMEOUT_SECONDS)


class Mount:
    """A mount in the foreground, as a context manager; `mount / "path"` is a Path inside it.

    Leaving unmounts, and fails unless the daemon exits with 0 and no sanitizer spoke. After
    `timeout` seconds the daemon is killed, which frees whatever waits for it. `prefix` goes before
    the daemon's command, and `user` before that and every other command.
    """

    def __init__(
        self,
        source,
        point,
        *options,
        env=None,
        timeout=TIMEOUT_SECONDS,
        prefix=(),
        user=(),
        program=None,
    ):
        self.path, self.user = Path(point), user
        self.command = [*user, *prefix, program or binary(), os.fspath(source), str(point), "-f"]
        self.command += option_arguments(options)
        self.env, self.timeout = environment(env), timeout
        self.expected_status = 0

    def __enter__(self):
        self.log_file = tempfile.TemporaryFile("ab+")
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.DEVNULL, stderr=self.log_file, env=self.env
        )
        self.watchdog = threading.Timer(self.timeout, self.process.kill)
        self.watchdog.daemon = True
        self.watchdog.start()
        while not is_mounted(self.path, self.process.pid):
            if self.process.poll() is not None:
                self.__exit__()
                pytest.fail("the daemon ended without mounting")
            time.sleep(0.002)
        return self

    def __exit__(self, *_):
        unmount(self.path, self.user)
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.watchdog.cancel()
        log = self.log()
        self.log_file.close()
        assert not SANITIZER_REPORT.search(log), log
        assert self.process.returncode == self.expected_status, log

    def __truediv__(self, path):
        return self.path / path

    def __fspath__(self):
        return str(self.path)

    def log(self):
        """What the daemon has written to stderr."""
        self.log_file.seek(0)
        return self.log_file.read().decode(errors="replace")

    def read(self, path):
        """To the end, as cat does: without asking for the size first."""
        descriptor = os.open(self / path, os.O_RDONLY)
        try:
            return b"".join(iter(lambda: os.read(descriptor, 1 << 17), b""))
        finally:
            os.close(descriptor)

    def text(self, path):
        return self.read(path).decode()

    def json(self, path):
        return json.loads(self.text(path))

    def jsonl(self, path):
        return text.jsonl(self.read(path))

    def tsv(self, path):
        return text.tsv(self.read(path))

    def csv(self, path):
        return text.csv(self.read(path))

    def ls(self, path="."):
        return sorted(os.listdir(self / path))

    def folders(self, path="."):
        with os.scandir(self / path) as entries:
            return sorted(entry.name for entry in entries if entry.is_dir())

    def link(self, path):
        return os.readlink(self / path)

    def stats(self):
        pairs = (line.split() for line in self.text(".icebergfs/stats").splitlines())
        return {name: int(value) for name, value in pairs}

    def cost(self, action, *arguments):
        """By how much each counter rises during action(*arguments)."""
        before = self.stats()
        action(*arguments)
        return {name: value - before[name] for name, value in self.stats().items()}

    def errors(self):
        return self.read(".icebergfs/errors").decode(errors="replace")

    def fails(self, path, *words, code=errno.EIO, action=None):
        """Asserts that reading `path` gives `code`, and that a line of errors has all `words`."""
        with pytest.raises(OSError, match=os.strerror(code)):
            (action or self.read)(path)
        if words:
            lines = self.errors().lower().splitlines()
            assert any(all(w.lower() in line for w in words) for line in lines), (words, lines)

    def sh(self, script, status=0):
        """The output of a bash script run at the mount's root."""
        return shell(script, self.path, status, self.user)
