"""The command line of scripts/fuzz."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from fuzzing.seeds import SEEDS
from harness.servers import ROOT

FUZZ = ROOT / "fuzz"
BUILD = ROOT / "target/fuzz"
COVERAGE = ["level=4", "inline-8bit-counters", "pc-table", "trace-compares"]
# What cargo-fuzz would pass, so that it need not be installed.
RUSTFLAGS = [
    "--cfg fuzzing",
    "-Zsanitizer=address",
    "-Cpasses=sancov-module",
    *[f"-Cllvm-args=-sanitizer-coverage-{option}" for option in COVERAGE],
    "-Cdebug-assertions",
    "-Coverflow-checks",
]
# Together these take four fifths of a run's time.
COSTLY = ["-Zsanitizer=address", "-Cllvm-args=-sanitizer-coverage-trace-compares"]
# A full optimization of instrumented code takes longer than a usual run.
PROFILE = {"OPT_LEVEL": "1", "LTO": "off", "CODEGEN_UNITS": "16", "INCREMENTAL": "true"}


def build(target: str, is_fast: bool) -> Path:
    flags = [flag for flag in RUSTFLAGS if not (is_fast and flag in COSTLY)]
    host = subprocess.check_output(["rustc", "+nightly", "--print=host-tuple"], text=True).strip()
    command = ["cargo", "+nightly", "build", "--release", "--target", host, "--bin", target]
    environment = os.environ | {"RUSTFLAGS": " ".join(flags), "CARGO_TARGET_DIR": str(BUILD)}
    environment |= {f"CARGO_PROFILE_RELEASE_{name}": value for name, value in PROFILE.items()}
    if subprocess.run(command, cwd=FUZZ, env=environment, check=False).returncode:
        sys.exit("the build failed")
    return BUILD / host / "release" / target


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Fuzz one target with a nightly Rust, AddressSanitizer and overflow checks. "
        "The run goes on after a finding, and fails at its end if fuzz/artifacts/TARGET has any."
    )
    parser.add_argument("target", choices=SEEDS)
    parser.add_argument("--seconds", type=int, default=300, help="default: %(default)s")
    parser.add_argument("--fast", action="store_true", help="no sanitizer or comparison tracing")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run only this finding")
    parser.add_argument("--binary", type=Path, help="a built target, in place of building it")
    options = parser.parse_args()
    binary = options.binary or build(options.target, options.fast)
    if options.replay:
        if options.target == "commands":
            shown = os.environ | {"RUST_LIBFUZZER_DEBUG_PATH": "/dev/stdout"}
            subprocess.run([binary, options.replay], env=shown, check=True)
        sys.exit(subprocess.run([binary, options.replay], check=False).returncode)

    corpus, artifacts = (FUZZ / folder / options.target for folder in ("corpus", "artifacts"))
    corpus.mkdir(parents=True, exist_ok=True)
    artifacts.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[options.target]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={options.seconds}", "-timeout=20", "-malloc_limit_mb=1024"]
    going_on = ["-fork=1", "-ignore_crashes=1", f"-artifact_prefix={artifacts}/"]
    status = subprocess.run([binary, corpus, *limits, *going_on], check=False).returncode
    findings = sorted(map(str, artifacts.iterdir()))
    sys.exit("\n".join(["Findings:", *findings]) if findings else status)
