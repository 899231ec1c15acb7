"""How each language installs its clients and its adapter, lints them, and runs a scenario."""

import os
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from harness.peers import cache_directory
from harness.servers import ROOT

Command = Sequence[str | Path]

SOURCES = ROOT / "tests" / "clients"
ADAPTERS = ROOT / "adapters"
INSTALLS = cache_directory() / "clients"
STEP_TIMEOUT_SECONDS = 600

# The mark on tests that need leases or rules, which Redis lacks.
CACHESRV_ONLY = "cachesrv"


class StepFailed(Exception):
    """A command failed. The message holds what it printed."""


def run(command: Command, folder: Path, variables: Mapping[str, str] = {}) -> str:
    """Run a command that must succeed, and return what it printed."""
    # A file, since a pipe would stay open as long as any process that the command left behind.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        problem = None
        try:
            subprocess.run(
                [str(word) for word in command],
                cwd=folder,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                timeout=STEP_TIMEOUT_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            problem = error
        log.seek(0)
        if problem:
            raise StepFailed(f"{log.read()}{problem}")
        return log.read()


def reinstall_if_changed(lock_file: Path, folder: Path, *steps: Command) -> None:
    """Run the steps in `folder`, unless they last succeeded with the same lock file."""
    stamp = folder / "installed.lock"
    if stamp.exists() and stamp.read_bytes() == lock_file.read_bytes():
        return
    folder.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    for step in steps:
        run(step, folder)
    shutil.copy(lock_file, stamp)


class Toolchain(ABC):
    language: str

    @abstractmethod
    def install(self) -> None:
        """Install the pinned clients, and the language's adapter as a user would."""

    @abstractmethod
    def lint(self) -> None:
        """Check the scenarios and the adapter."""

    @abstractmethod
    def test(self, target: str, variables: Mapping[str, str], on_redis: bool) -> None:
        """Run the tests that `target` names, with `variables` in their environment."""

    @abstractmethod
    def stampede_app(self) -> Command:
        """The command that starts the language's app for scripts/stampedes, built if need be."""

    def prepare(self) -> None:
        self.install()
        self.lint()


class Python(Toolchain):
    language = "python"
    _sources = SOURCES / "python"
    _adapter = ADAPTERS / "python"
    _home = INSTALLS / "python"
    _python = _home / "bin" / "python"

    def install(self) -> None:
        pins = self._sources / "requirements.txt"
        create = [sys.executable, "-m", "venv", "--clear", "."]
        pip: Command = [self._python, "-m", "pip", "install", "--no-compile"]
        reinstall_if_changed(pins, self._home, create, [*pip, "-r", pins])
        run([*pip, "--no-index", "--no-build-isolation", self._adapter], self._home)

    def lint(self) -> None:
        # Only types: ruff reads these files with the rest of the project's Python.
        cache = self._home / "mypy-cache"
        run([self._python, "-m", "mypy", "--strict", "--cache-dir", cache, "src"], self._adapter)

    def test(self, target: str, variables: Mapping[str, str], on_redis: bool) -> None:
        selection = ["-m", f"not {CACHESRV_ONLY}"] if on_redis else []
        run([self._python, "-m", "pytest", *selection, target], self._sources, variables)

    def stampede_app(self) -> Command:
        return [self._python, self._sources / "stampede_app.py"]


class Node(Toolchain):
    language = "node"
    _sources = SOURCES / "node"
    _home = INSTALLS / "node"

    def install(self) -> None:
        # Node looks for packages only above the file that imports them, so the files move there.
        for outdated in self._home.glob("*.js"):
            outdated.unlink()
        shutil.copytree(self._sources, self._home, dirs_exist_ok=True)
        shutil.rmtree(self._home / "adapter", ignore_errors=True)
        shutil.copytree(ADAPTERS / "node", self._home / "adapter")
        install = ["npm", "ci", "--ignore-scripts"]
        reinstall_if_changed(self._sources / "package-lock.json", self._home, install)
        package = run(["npm", "pack", "--silent", "./adapter"], self._home).strip()
        run(["npm", "install", "--no-save", "--ignore-scripts", f"./{package}"], self._home)

    def lint(self) -> None:
        run(["node_modules/.bin/eslint", "--max-warnings=0", "."], self._home)
        run(["node_modules/.bin/tsc", "--project", "adapter"], self._home)

    def test(self, target: str, variables: Mapping[str, str], on_redis: bool) -> None:
        options = ["--test", "--test-timeout=60000", "--test-reporter=spec"]
        on_redis_variable = {"ON_REDIS": "yes" if on_redis else "no"}
        run(["node", *options, target], self._home, {**variables, **on_redis_variable})

    def stampede_app(self) -> Command:
        return ["node", self._home / "stampede-app.js"]


class Go(Toolchain):
    language = "go"
    _home = INSTALLS / "go"
    # Both clients are huge, and optimizing them takes far longer than the tests do.
    _unoptimized = "-gcflags=all=-N -l -dwarf=false"

    def __init__(self, module: Path) -> None:
        self._module = module
        self._tests = self._home / f"{module.parent.name}.test"

    def install(self) -> None:
        run(["go", "mod", "download"], self._module)

    def lint(self) -> None:
        if unformatted := run(["gofmt", "-d", "."], self._module):
            raise StepFailed(unformatted)
        run(["go", "vet", self._unoptimized, "./..."], self._module)
        run(["go", "test", "-c", "-vet=off", self._unoptimized, "-o", self._tests], self._module)

    def test(self, target: str, variables: Mapping[str, str], on_redis: bool) -> None:
        run([self._tests, "-test.timeout=2m", f"-test.run={target}"], self._module, variables)

    def stampede_app(self) -> Command:
        app = self._home / "stampede"
        run(["go", "build", self._unoptimized, "-o", app, "./stampede"], self._module)
        return [app]


class Maven(Toolchain):
    language = "java"
    # These JVMs live for seconds, so the optimizing compiler only takes CPU from them.
    _quick_jvm = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    _adapter_installed: ClassVar[bool] = False

    def __init__(self, project: Path) -> None:
        self._project = project

    def install(self) -> None:
        if not Maven._adapter_installed:
            Maven(ADAPTERS / "spring")._maven(["install", "-DskipTests"], {})
            Maven._adapter_installed = True

    def lint(self) -> None:
        # Each pom.xml makes javac fail on any lint warning.
        self._maven(["test-compile"], {})

    def stampede_app(self) -> Command:
        jars = self._project / "target" / "classpath"
        self._maven(["test-compile", "dependency:build-classpath", f"-Dmdep.outputFile={jars}"], {})
        classpath = f"{jars.with_name('test-classes')}{os.pathsep}{jars.read_text()}"
        return ["java", *self._quick_jvm.split(), "-cp", classpath, "stampede.StampedeApp"]

    def test(self, target: str, variables: Mapping[str, str], on_redis: bool) -> None:
        options = [
            f"-Dtest={target}",
            f"-DargLine={self._quick_jvm}",
            "-Djunit.jupiter.execution.timeout.default=60s",
            *([f"-DexcludedGroups={CACHESRV_ONLY}"] if on_redis else []),
        ]
        self._maven([*options, "surefire:test"], variables)

    def _maven(self, arguments: list[str], variables: Mapping[str, str]) -> None:
        jvm = f"{self._quick_jvm} {os.environ.get('MAVEN_OPTS', '')}"
        command = ["mvn", "--batch-mode", "--no-transfer-progress", *arguments]
        run(command, self._project, {**variables, "MAVEN_OPTS": jvm})
