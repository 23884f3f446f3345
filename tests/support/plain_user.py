"""Running as a user who is not root, without changing the machine.

/dev/fuse may be closed to such a user, so the user's processes run in a private mount namespace
that has an open device node of its own in that place.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .mounting import Mount, binary
from .samples import need

NOBODY = 65534
# The namespace starts with a copy of every mount, which would keep other tests' daemons alive.
PREPARE = """set -e
umount -alc -t fuse.icebergfs || true
mount -t tmpfs tmpfs "$1"
mknod -m 666 "$1/fuse" c 10 229
mount --bind "$1/fuse" /dev/fuse
echo ready
exec cat
"""


def become_nobody():
    need("setpriv")
    return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


@contextlib.contextmanager
def open_folder():
    """A temporary folder that any user can reach, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@contextlib.contextmanager
def plain_user(folder):
    """Lends a function that takes a source and options, and gives a Mount made by that user.

    Only the Mount's `sh` can look inside it.
    """
    point = folder / "mnt"
    point.mkdir()
    if os.geteuid() != 0:
        yield lambda source, *options: Mount(source, point, *options)
        return
    need("unshare", "nsenter")
    os.chown(point, NOBODY, NOBODY)
    (folder / "dev").mkdir()
    program = shutil.copy(binary(), folder)
    command = ["unshare", "-m", "sh", "-c", PREPARE, "sh", folder / "dev"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        user = ["nsenter", "-m", "-t", str(holder.pid), *become_nobody()]
        yield lambda source, *options: Mount(source, point, *options, user=user, program=program)
