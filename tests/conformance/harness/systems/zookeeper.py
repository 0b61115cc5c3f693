"""A ZooKeeper ensemble, under Curator's InterProcessMutex or kazoo's Lock."""

import asyncio
import shutil
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import Broken
from ..network import SERVER_HOST, Route
from ..quantities import duration
from ..scenario import Client, Scenario, Table
from ..stage import Stage
from ..system import USUAL_FAULTS, OwnerOf, System, milliseconds
from ..tools import CLIENTS, DEBIAN_PYTHON, built, output_of, package_version, version_of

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


@dataclass(frozen=True)
class Settings:
    library: str
    tick: float
    sync_limit: int
    init_limit: int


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


async def delete_node(port: int, path: str) -> None:
    """By ZooKeeper's wire protocol, since its shell would take a second to start."""
    delete, close_session, any_version, timeout_ms = 2, -11, -1, 10000
    reader, writer = await asyncio.open_connection(SERVER_HOST, port)

    async def ask(request: bytes) -> bytes:
        writer.write(struct.pack("!i", len(request)) + request)
        return await reader.readexactly(struct.unpack("!i", await reader.readexactly(4))[0])

    try:
        await ask(struct.pack("!iqiqi16x", 0, 0, timeout_ms, 0, 16))
        reply = await ask(struct.pack(f"!iii{len(path)}si", 1, delete, len(path), path.encode(), any_version))
        if error := struct.unpack_from("!12xi", reply)[0]:
            raise Broken(f"ZooKeeper would not delete {path}: error {error}")
        await ask(struct.pack("!ii", 2, close_session))
    finally:
        writer.close()


class ZooKeeper(System):
    title = "ZooKeeper"
    packages = (
        "libzookeeper-java",
        "libcurator-recipes-java",
        "libslf4j-java",
        "libdropwizard-metrics-java",
        "libsnappy-java",
        "libguava-java",
        "python3-kazoo",
        *(() if shutil.which("javac") else ("default-jdk-headless",)),
    )
    fewest_servers = 2  # A lone server runs standalone, without Zab.
    faults = (*USUAL_FAULTS, "clock-step", "delete-lock")
    peer_port_count = 2
    STATES = {"leading - broadcast": "leader", "following - broadcast": "follower", "looking": "looking"}

    @classmethod
    def read_settings(cls, table: Table) -> Settings:
        return Settings(
            table.choice("client", "curator", "kazoo"),
            duration(table.take("tick", "2s")),
            table.take("sync_limit", 5),
            table.take("init_limit", 10),
        )

    @classmethod
    def versions(cls, scenario: Scenario) -> dict[str, str]:
        java()
        library = scenario.system.library
        return {
            "zookeeper": package_version("libzookeeper-java"),
            library: package_version("python3-kazoo" if library == "kazoo" else "libcurator-recipes-java"),
            "java": version_of("java", "-version"),
        }

    def __init__(self, scenario: Scenario, ports: Iterator[int]) -> None:
        super().__init__(scenario, ports)
        self.settings: Settings = scenario.system

    def routes(self, owner_of: OwnerOf) -> list[Route]:
        return super().routes(owner_of) + [
            self.route(caller, server, port)
            for server, ports in self.peer_ports.items()
            for port in ports
            for caller in self.scenario.servers
            if self.relays_peers and caller != server
        ]

    def longest_timer_period(self) -> float:
        tick = self.settings.tick
        return max(tick, *(min(client.ttl, 20 * tick) / 3 for client in self.scenario.clients))

    def java(self, name: str, folder: Path) -> list[str]:
        """Servers tell each other their addresses, so those are names, which each JVM resolves for itself."""

        def host(server: str) -> str:
            return self.relay_host[name] if self.relays_peers and server != name else SERVER_HOST

        hosts = folder / "hosts"
        hosts.write_text("".join(f"{host(server)} {server}\n" for server in self.scenario.servers))
        return [
            *java(),
            f"-Djdk.net.hosts.file={hosts}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
        ]

    def server_command(self, name: str, folder: Path) -> list[str]:
        settings = {
            "tickTime": milliseconds(self.settings.tick),
            "initLimit": self.settings.init_limit,
            "syncLimit": self.settings.sync_limit,
            "dataDir": folder,
            "clientPortAddress": SERVER_HOST,
            "clientPort": self.client_port[name],
            "admin.enableServer": "false",
            "preAllocSize": 1024,
            "metricsProvider.className": "org.apache.zookeeper.metrics.impl.NullMetricsProvider",
            **{
                f"server.{server[1:]}": f"{server}:{quorum}:{election}"
                for server, (quorum, election) in self.peer_ports.items()
            },
        }
        (folder / "zoo.cfg").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        (folder / "myid").write_text(name[1:])
        return [
            *self.java(name, folder),
            "-Dzookeeper.jmx.log4j.disable=true",
            "-Dorg.slf4j.simpleLogger.log.org.apache.zookeeper.server.quorum.QuorumPeer=info",
            "org.apache.zookeeper.server.quorum.QuorumPeerMain",
            "zoo.cfg",
        ]

    def client_command(self, client: Client, folder: Path) -> list[str]:
        if self.settings.library == "kazoo":
            program = [DEBIAN_PYTHON, "-B", "-u", str(CLIENTS / "kazoo" / "client.py")]
        else:
            program = [*self.java(client.name, folder), "-Dzookeeper.sasl.client=false", "CuratorClient"]
        return [
            *program,
            str(milliseconds(client.ttl)),
            ",".join(self.addresses(client.name)),
            str(self.scenario.guard.startswith("fence")),
        ]

    def state_in(self, server: str, log_line: str) -> str | None:
        return self.STATES.get(log_line.partition("Peer state changed: ")[2])

    async def operate(self, stage: Stage, kind: str, target: str) -> None:
        await delete_node(self.client_port[stage.leader()[0]], stage.claims[target])


SYSTEM = ZooKeeper
