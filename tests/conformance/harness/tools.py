"""Installs packages, and builds the client programs and the clock library."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from .errors import Broken

HERE = Path(__file__).resolve().parent.parent
CLIENTS = HERE / "clients"
ROOT = HERE.parent.parent
BUILD = ROOT / "build" / "conformance"

DEBIAN_13 = (
    "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian trixie main"
)
GO_1_24 = "usr/lib/go-1.24/bin/go"  # Under debian_13().
DEBIAN_PYTHON = "/usr/bin/python3"


def output_of(command: Sequence[str | Path], folder: Path | None = None, **env: str) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **env},
            text=True,
            timeout=900,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Broken(f"cannot run {command[0]}: {error}") from error
    if done.returncode != 0:
        raise Broken(f"{command[0]} failed:\n{done.stdout[-2000:]}")
    return done.stdout


def install(packages: Sequence[str], units: Sequence[str] = ()) -> None:
    """Debian starts a server that it installs. The harness starts its own, so `units` are stopped again."""

    def installed(package: str) -> bool:
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
        return subprocess.run(query, capture_output=True, text=True).stdout == "installed"

    if not shutil.which("apt-get"):
        raise Broken(f"the real run needs Debian 12's packages: {' '.join(packages)}")
    missing = [package for package in packages if not installed(package)]
    if not missing:
        return
    print("Installing", *missing, file=sys.stderr)
    as_root = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive"]
    has_systemd = Path("/run/systemd/system").is_dir()
    new_units = [unit for unit in units if not Path("/lib/systemd/system", f"{unit}.service").exists()]
    output_of([*as_root, "apt-get", "update", "-qq"])
    output_of([*as_root, "apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing])
    if has_systemd and new_units:
        output_of([*as_root, "systemctl", "disable", "--now", *new_units])


@cache
def conda_forge(*specs: str) -> Path:
    """The folder of programs of an environment with these packages, such as "kubernetes-server=1.34"."""
    prefix = BUILD / re.sub(r"[^\w.]+", "-", "-".join(["conda", *specs]))
    if not (prefix / "complete").exists():
        if not shutil.which("micromamba"):
            raise Broken(f"the real run needs micromamba, to install {' '.join(specs)} from conda-forge")
        print("Installing", *specs, file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        output_of(["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", *specs])
        (prefix / "complete").touch()
    return prefix / "bin"


def built(name: str, sources: Sequence[Path], build: Callable[[Path], object]) -> Path:
    """The folder that `build` filled; it runs again when a source has changed."""
    folder = BUILD / name
    stamp = folder / "sources.sha256"
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Building the {name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        build(folder)
        stamp.write_text(digest)
    return folder


@cache
def wall_clock_library() -> Path:
    source = CLIENTS / "wall_clock.c"
    command: list[str | Path] = ["gcc", "-O2", "-Wall", "-shared", "-fPIC", "-o", "wall_clock.so", source]
    return built("clock-library", [source], lambda folder: output_of(command, folder)) / "wall_clock.so"


@cache
def debian_13(client: str = "etcd") -> Path:
    """The packages of Debian 13 that this client lists, unpacked and not installed. etcd's has Go 1.24."""
    packages = CLIENTS / client / "debian-13-packages"

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "lists", "partial").mkdir(parents=True)
            Path(scratch, "sources.list").write_text(DEBIAN_13)
            own = {
                "Etc::SourceList": f"{scratch}/sources.list",
                "Etc::SourceParts": "-",
                "State::Lists": f"{scratch}/lists",
                "State::status": os.devnull,
                "Cache": scratch,
            }
            apt = ["apt-get", *(f"--option=Dir::{name}={path}" for name, path in own.items())]
            output_of([*apt, "update"])
            output_of([*apt, "download", *packages.read_text().split()], Path(scratch))
            for package in Path(scratch).glob("*.deb"):
                output_of(["dpkg-deb", "--extract", package, folder])

    return built(f"debian-13-root-for-{client}", [packages], build)


def version_of(*command: str | Path) -> str:
    match = re.search(r"\d+\.\d+\.\d+", output_of(command))
    if not match:
        raise Broken(f"{command[0]} printed no version")
    return match[0]


def package_version(package: str) -> str:
    return version_of("dpkg-query", "--show", "--showformat=${Version}", package)
