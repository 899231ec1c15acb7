"""Runs the Dockerfile's scripts as a container would, without a container engine.

The files that the Dockerfile copies are laid over this machine's /usr, in namespaces of their own.
So the scripts run unchanged, and no port is open to anything outside.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
BINARY = Path(os.environ.get("CACHESRV", REPOSITORY / "target/debug/cachesrv")).resolve()
ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}

# An address of the container that is not loopback, so that a client on it counts as an outsider.
OUTSIDE = "192.0.2.1"
# Those of Docker's default capabilities that bear on files and users.
CAPABILITIES = ("chown", "dac_override", "fowner", "setuid", "setgid")

SET_UP = f"""
ip link set lo up
ip address add {OUTSIDE}/32 dev lo
mount --bind -o ro /usr usr
mount --bind local usr/local
mount --bind -o ro "$0" usr/local/libexec/cachesrv
mount --bind /dev/null dev/null
mount -t proc proc proc
exec chroot . env --chdir /data "$@"
"""


def instructions(target):
    """The instructions that make up a stage, as (name, arguments). None is the default stage."""
    text = (REPOSITORY / "Dockerfile").read_text().replace("\\\n", " ")
    stages, stage = {}, []
    for name, arguments in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        if name == "FROM":
            parent, _, title = arguments.split()
            stage = stages[title] = list(stages.get(parent, []))
        stage.append((name, arguments))
    return stages[target] if target else stage


class Container:
    def __init__(self, root, target=None, user=0, capabilities=CAPABILITIES):
        self.root = root
        self.instructions = instructions(target)
        self.process = None
        kept = ",".join(["-all", *(f"+{name}" for name in capabilities)])
        self.as_user = ["setpriv", f"--bounding-set={kept}", "--inh-caps=-all", "--clear-groups"]
        self.as_user += [f"--reuid={user}", f"--regid={user}"]
        self.lay_out()

    def lay_out(self):
        self.root.chmod(0o755)
        for folder in ("usr", "local/bin", "local/libexec", "dev", "proc", "data", "etc"):
            (self.root / folder).mkdir(parents=True)
        for link in ("bin", "sbin", "lib", "lib64"):
            (self.root / link).symlink_to(f"usr/{link}")
        (self.root / "dev/fd").symlink_to("/proc/self/fd")
        (self.root / "dev/stdin").symlink_to("/proc/self/fd/0")
        (self.root / "dev/null").touch()
        os.chown(self.path("/data"), 999, 999)
        for name, arguments in self.instructions:
            if name == "COPY":
                *sources, destination = arguments.split()
                self.copy(sources, self.path(destination))
            for original, link in re.findall(r"ln -s (\S+) (\S+)", arguments):
                self.path(link).symlink_to(original)

    def copy(self, sources, destination):
        destination.parent.mkdir(exist_ok=True)
        if sources[0] == "--from=build":
            destination.touch()
            return
        for source in sources:
            shutil.copy(REPOSITORY / source, destination)

    def path(self, inside):
        return self.root / inside.removeprefix("/usr").removeprefix("/")

    def words(self, instruction):
        arguments = dict(self.instructions)[instruction]
        return json.loads(arguments[arguments.index("[") :])

    def launch(self, *command):
        """Like `docker run --detach IMAGE COMMAND…`."""
        unshare = ["unshare", "--mount", "--net", "--pid", "--kill-child"]
        words = [*self.as_user, *self.words("ENTRYPOINT"), *(command or self.words("CMD"))]
        with self.path("/log").open("w") as log:
            self.process = subprocess.Popen(
                [*unshare, "sh", "-ec", SET_UP, BINARY, *words],
                cwd=self.root,
                env=ENVIRONMENT,
                umask=0o022,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def run(self, *command):
        """Runs a command to its end, and gives its exit status and the log."""
        self.launch(*command)
        return self.process.wait(timeout=60), self.log()

    def start(self, *command, ready="Ready to accept connections"):
        self.launch(*command)
        deadline = time.monotonic() + 60
        while ready not in self.log():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.02)
        return self

    def log(self):
        return self.path("/log").read_text()

    def first_process(self):
        pid = self.process.pid
        return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())

    def execute(self, *command):
        """Like `docker exec`."""
        enter = ["nsenter", f"--target={self.first_process()}", "--mount", "--net", "--pid"]
        return subprocess.run(
            [*enter, "--root", "--wd", *self.as_user, *command],
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=60,
        )

    def ask(self, *words):
        return self.execute("redis-cli", *words).stdout.strip()

    def is_healthy(self):
        return self.execute(*self.words("HEALTHCHECK")).returncode == 0

    def stop(self):
        """Like `docker stop`. Gives the exit status."""
        os.kill(self.first_process(), signal.SIGTERM)
        return self.process.wait(timeout=60)

    def kill(self):
        """Like `docker kill`. Killing `unshare` would spare a child that has changed its user."""
        if self.process and self.process.poll() is None:
            os.kill(self.first_process(), signal.SIGKILL)
            self.process.wait(timeout=60)
