"""Builds the client programs and the clock library, and says how each program is started."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from . import scenario as sc
from .errors import Broken

HERE = Path(__file__).resolve().parent.parent
CLIENTS = HERE / "clients"
ROOT = HERE.parent.parent
BUILD = ROOT / "build" / "conformance"

DEBIAN_13 = (
    "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian trixie main"
)
ETCD_3_5_IMPORTS = {"clientv3": "client/v3", "etcdserver/": "api/", "version": "api/version"}
JARS = [
    Path("/usr/share/java", f"{name}.jar")
    for name in (
        "slf4j-simple",
        "slf4j-api",
        "zookeeper",
        "zookeeper-jute",
        "metrics-core",
        "snappy-java",
        "curator-client",
        "curator-framework",
        "curator-recipes",
        "guava",
    )
]
# Small and quick to start, since a trial starts one JVM per node; and nothing left in /tmp by a kill.
JVM_FLAGS = [
    "-Xmx96m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+DisableAttachMechanism",
    "-Djava.net.preferIPv4Stack=true",
]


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
def redlock_client() -> Path:
    sources = [CLIENTS / "redlock" / name for name in ("client.js", "package.json", "package-lock.json")]

    def build(folder: Path) -> None:
        for source in sources:
            shutil.copy(source, folder)
        output_of(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], folder)

    return built("redlock-client", sources, build) / "client.js"


@cache
def debian_13() -> Path:
    """Holds etcd 3.5, its Go client and their compiler: Debian 13's packages, unpacked and not installed."""
    packages = CLIENTS / "etcd" / "debian-13-packages"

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

    return built("debian-13-root", [packages], build)


def etcd_server(release: str | None) -> str:
    return str(debian_13() / "usr/bin/etcd") if release == "3.5" else "etcd"


@cache
def etcd_client(release: str) -> Path:
    source = CLIENTS / "etcd" / "main.go"

    def build(folder: Path) -> None:
        text, root, go = source.read_text(), Path("/"), "go"
        if release == "3.5":  # It moved its packages, and left what the program calls as it was.
            for old, new in ETCD_3_5_IMPORTS.items():
                text = text.replace(f"go.etcd.io/etcd/{old}", f"go.etcd.io/etcd/{new}")
            root = debian_13()
            go = str(root / "usr/lib/go-1.24/bin/go")
        (folder / "main.go").write_text(text)
        output_of(
            [go, "build", "-o", "etcd-client", "main.go"],
            folder,
            GO111MODULE="off",
            GOPATH=str(root / "usr/share/gocode"),
            GOCACHE=str(folder / "cache"),
            CGO_ENABLED="0",
        )

    return built(f"etcd-{release}-client", [source], build) / "etcd-client"


@cache
def java() -> list[str]:
    """The command that starts a JVM with ZooKeeper, Curator and CuratorClient on its class path."""
    source = CLIENTS / "curator" / "CuratorClient.java"

    def class_path(folder: Path) -> str:
        return ":".join(map(str, [*JARS, folder / "client.jar"]))

    def build(folder: Path) -> None:
        output_of(["javac", "-cp", class_path(folder), "-d", "classes", source], folder)
        output_of(["jar", "cf", "client.jar", "-C", "classes", "."], folder)
        # A shared archive of parsed classes shortens every start.
        home = Path(shutil.which("java") or "java").resolve().parent.parent
        classes = [(home / "lib" / "classlist").read_text()]
        for jar in JARS:
            with zipfile.ZipFile(jar) as archive:
                classes += [
                    name.removesuffix(".class") for name in archive.namelist() if name.endswith(".class")
                ]
        (folder / "classes.txt").write_text("\n".join(classes))
        output_of(
            [
                "java",
                *JVM_FLAGS,
                "-Xshare:dump",
                "-XX:SharedClassListFile=classes.txt",
                "-XX:SharedArchiveFile=classes.jsa",
                "-cp",
                class_path(folder),
            ],
            folder,
        )

    folder = built("curator-client", [source, *JARS], build)
    return ["java", *JVM_FLAGS, f"-XX:SharedArchiveFile={folder / 'classes.jsa'}", "-cp", class_path(folder)]


def version_of(*command: str | Path) -> str:
    match = re.search(r"\d+\.\d+\.\d+", output_of(command))
    if not match:
        raise Broken(f"{command[0]} printed no version")
    return match[0]


def package_version(package: str) -> str:
    return version_of("dpkg-query", "--show", "--showformat=${Version}", package)


def versions(system: sc.Redlock | sc.ZooKeeper | sc.Etcd, etcd: str | None) -> dict[str, str]:
    """Of the server and the client libraries. Builds the client, so that no trial waits for that."""
    if isinstance(system, sc.Redlock):
        libraries = json.loads(redlock_client().with_name("package.json").read_text())["dependencies"]
        return {
            "redis": version_of("redis-server", "--version"),
            **{name: version.rpartition("@")[2] for name, version in libraries.items()},
            "node": version_of("node", "--version"),
        }
    if isinstance(system, sc.ZooKeeper):
        java()
        return {
            "zookeeper": package_version("libzookeeper-java"),
            "curator": package_version("libcurator-recipes-java"),
            "java": version_of("java", "-version"),
        }
    return {
        "etcd": version_of(etcd or etcd_server(system.version), "--version"),
        "clientv3": version_of(etcd_client(system.client_version), "--version"),
    }
