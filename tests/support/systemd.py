"""A real systemd as process 1 of a scratch Debian root, in namespaces of its own.

Its root is user 100000 of the host, so nothing in it has any privilege outside.
"""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.microphone import wait_until

HOST_ID = 100000
PACKAGES = "systemd,dbus,python3,alsa-utils,libstdc++6"

BOOT = """
mount --bind "$0" "$0"; cd "$0"
mount -t proc proc proc; mount -t sysfs -o ro sysfs sys; mount -t cgroup2 none sys/fs/cgroup
mount -t tmpfs -o mode=755 none dev
for n in null zero full random urandom; do touch dev/$n; mount --bind /dev/$n dev/$n; done
mkdir -p old; pivot_root . old; umount -l /old
exec env -i container=test /lib/systemd/systemd --unit=multi-user.target
"""


def unpack_debian(root, cache):
    """Bookworm, which is downloaded once and kept in the folder `cache`."""
    tarball, draft = cache / "bookworm.tar", cache / f"draft-{os.getpid()}.tar"
    if not tarball.exists():
        options = ["--quiet", "--variant=apt", f"--include={PACKAGES}"]
        subprocess.run(["mmdebstrap", *options, "bookworm", draft], check=True)
        draft.rename(tarball)
    subprocess.run(["tar", "-xf", tarball, "-C", root, "--exclude=./dev/*"], check=True)


def own_cgroup():
    """This process's folder in the unified hierarchy, if it may make others there."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    mount = next((fields[1] for fields in mounts if fields[2] == "cgroup2"), None)
    place = Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
    return Path(mount + place) if mount and os.access(mount + place, os.W_OK) else None


@contextmanager
def booted(root):
    """Yields a function that runs a shell command inside, and returns its output."""
    with ExitStack() as stack:
        cgroup = own_cgroup() / f"voxpost-test-{os.getpid()}"
        cgroup.mkdir()
        stack.callback(wait_until, lambda: _remove_cgroup(cgroup))
        subprocess.run(["chown", "-hR", f"{HOST_ID}:{HOST_ID}", root, cgroup], check=True)
        users = _new_user_namespace(stack)
        enter = f'echo $$ > "$0/cgroup.procs"; exec nsenter -U -t {users} "$@"'
        unshare = ["unshare", "-mpnuiC", "--kill-child", "sh", "-ec", BOOT, root]
        parent = _spawn(stack, ["sh", "-ec", enter, cgroup, *unshare])
        init = wait_until(lambda: _init_of(parent))
        yield lambda command, check=True: _run_inside(init, command, check)


def _spawn(stack, command):
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def _new_user_namespace(stack):
    pid = _spawn(stack, ["unshare", "-U", "sleep", "900"]).pid
    wait_until(lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n")
    for table in ("uid_map", "gid_map"):
        Path(f"/proc/{pid}/{table}").write_text(f"0 {HOST_ID} 65536")
    return pid


def _init_of(parent):
    assert parent.poll() is None, "systemd did not boot"
    child = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().strip()
    # Until the child has become systemd, its root may still be this machine's.
    booted = child and Path(f"/proc/{child}/comm").read_text() == "systemd\n"
    return booted and Path(f"/proc/{child}/root/run/systemd/private").exists() and child


def _run_inside(init, command, check):
    enter = ["nsenter", "-t", init, "-U", "-m", "-p", "-n", "-u", "-i", "-C"]
    shell = ["env", "-i", "PATH=/usr/local/bin:/usr/bin:/usr/sbin", "sh", "-c", command]
    done = subprocess.run([*enter, *shell], capture_output=True, text=True, timeout=120)
    assert not (check and done.returncode), f"{command}: {done.stdout}{done.stderr}"
    return done.stdout.strip()


def _remove_cgroup(cgroup):
    removal = ["find", cgroup, "-depth", "-type", "d", "-delete"]
    return subprocess.run(removal, capture_output=True).returncode == 0
