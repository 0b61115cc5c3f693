"""client-go's leader election, through one kube-apiserver on etcd.

An API server is costly to start, so the trials in which no fault strikes a server's process share a cluster,
and each has a Lease of its own.
"""

import asyncio
import atexit
import json
import os
import secrets
import shutil
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from http.client import HTTPException, HTTPSConnection
from pathlib import Path

from ..errors import Broken, Refused
from ..network import SERVER_HOST, free_ports
from ..quantities import duration
from ..scenario import CLIENT_ROLES, NETWORK_FAULTS, Client, Scenario, Table
from ..stage import POLL_S, Stage
from ..system import USUAL_FAULTS, System
from ..tools import CLIENTS, GO_1_24, built, conda_forge, debian_13, output_of, version_of
from .etcd import Etcd, etcd_server

TOKEN = secrets.token_hex()
NAMESPACE = "/namespaces/default"
START_LIMIT_S = 120
CLIENT_GO = "usr/share/gocode/src/k8s.io/client-go"


@dataclass(frozen=True)
class Settings:
    renew_deadline: float
    retry_period: float
    release: str
    restart_delay: float


def api_server() -> Path:
    return conda_forge("kubernetes-server=1.34") / "kube-apiserver"


@cache
def kubernetes_client() -> Path:
    source = CLIENTS / "kubernetes" / "main.go"

    def build(folder: Path) -> None:
        root = debian_13("kubernetes")
        # Coordinated election is not used, and would bring in every informer. That and the optimiser would
        # each add minutes to the build.
        (root / CLIENT_GO / "tools/leaderelection/leasecandidate.go").unlink(missing_ok=True)
        shutil.copy(source, folder)
        flags = ["-trimpath", "-gcflags=all=-N -l -dwarf=false"]
        output_of(
            [root / GO_1_24, "build", *flags, "-o", "kubernetes-client", "main.go"],
            folder,
            GO111MODULE="off",
            GOPATH=str(root / "usr/share/gocode"),
            GOCACHE=str(folder / "cache"),
            CGO_ENABLED="0",
        )

    return built("kubernetes-client", [source], build) / "kubernetes-client"


def status_of(port: int, method: str, path: str) -> int | None:
    """None if the server does not answer. Its certificate is one that it made for itself."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with suppress(OSError, HTTPException):
        with closing(HTTPSConnection(SERVER_HOST, port, timeout=5, context=context)) as connection:
            connection.request(method, path, headers={"Authorization": f"Bearer {TOKEN}"})
            return connection.getresponse().status
    return None


def is_ready(port: int) -> bool:
    return all(status_of(port, "GET", path) == 200 for path in ("/readyz", f"/api/v1{NAMESPACE}"))


def only_clients(names: tuple[str, ...], scenario: Scenario) -> bool:
    return set(names) <= {*CLIENT_ROLES, *(client.name for client in scenario.clients)}


def spares_servers(scenario: Scenario) -> bool:
    return all(
        fault.kind in NETWORK_FAULTS or only_clients(fault.target, scenario) for fault in scenario.faults
    )


class ControlPlane:
    """The commands that start etcd's members and the API server."""

    def __init__(self, scenario: Scenario, ports: Iterator[int]) -> None:
        settings = Etcd.read_settings(Table({"version": "3.5"}, ""))
        self.etcd = Etcd(replace(scenario, system=settings, observers=(), faults=()), ports)
        self.api_port = next(ports)

    def command(self, name: str, folder: Path) -> list[str]:
        if name in self.etcd.client_port:
            return self.etcd.server_command(name, folder)
        key, tokens = folder / "service-accounts.key", folder / "tokens.csv"
        if not key.exists():
            output_of(["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key])
            tokens.write_text(f"{TOKEN},controller,1\n")
        members = (f"http://{SERVER_HOST}:{port}" for port in self.etcd.client_port.values())
        return [
            str(api_server()),
            f"--etcd-servers={','.join(members)}",
            f"--bind-address={SERVER_HOST}",
            f"--advertise-address={SERVER_HOST}",
            f"--secure-port={self.api_port}",
            f"--cert-dir={folder}",
            f"--token-auth-file={tokens}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            f"--service-account-issuer=https://{SERVER_HOST}",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--endpoint-reconciler-type=none",
        ]


SHARED: dict[tuple[str, ...], ControlPlane] = {}  # By their servers.


def start_shared(scenario: Scenario) -> ControlPlane:
    """For the main thread only, since the kernel kills the servers when the thread that started them ends."""
    kept = ExitStack()
    atexit.register(kept.close)
    plane = ControlPlane(scenario, kept.enter_context(free_ports()))
    folder = Path(kept.enter_context(tempfile.TemporaryDirectory(prefix="locksim-conformance-")))
    log = kept.enter_context(open(folder / "log", "w"))
    children = []
    for name in scenario.servers:
        (folder / name).mkdir()
        command = ["setpriv", "--pdeathsig", "KILL", *plane.command(name, folder / name)]
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0)
        children.append(kept.enter_context(child))
        kept.callback(child.kill)
    limit = time.monotonic() + START_LIMIT_S
    while not is_ready(plane.api_port):
        if time.monotonic() > limit or any(child.poll() is not None for child in children):
            raise Broken(f"the shared API server did not come up:\n{(folder / 'log').read_text()[-2000:]}")
        time.sleep(POLL_S)
    # Like a trial's own servers, they go ahead of the clusters that are only starting up.
    for child in children:
        with suppress(PermissionError):
            os.setpriority(os.PRIO_PGRP, child.pid, -15)
    return plane


class Kubernetes(System):
    title = "Kubernetes"
    packages = ("openssl",)
    faults = (*USUAL_FAULTS, "delete-lock")
    why_not = Etcd.why_not
    has_gateways = True
    has_sessions = False
    counts_requests = False  # The first renewal follows the grant too closely to tell them apart.
    strict_medians = True

    @classmethod
    def read_settings(cls, table: Table) -> Settings:
        if (count := table.take("api_servers", 2)) != 1:
            raise table.refusal("api_servers", count, "the real run has no load balancer, so set it to 1")
        for key in ("renew_deadline", "retry_period"):
            if key not in table.values:
                raise table.refusal(key, "", "client-go has no default, so give one")
        table.choice("exit", "after-work")
        return Settings(
            duration(table.take("renew_deadline")),
            duration(table.take("retry_period")),
            table.choice("release", "when-done", "on-cancel", "never"),
            duration(table.take("restart_delay", "1s")),
        )

    @classmethod
    def observer_count(cls, settings: Settings) -> int:
        return 1

    @classmethod
    def versions(cls, scenario: Scenario) -> dict[str, str]:
        for fault in scenario.faults:
            sides = [fault.target, *([fault.other_side] if fault.other_side else [])]
            if fault.kind in NETWORK_FAULTS and not any(only_clients(side, scenario) for side in sides):
                raise Refused(f"a {fault.kind} between servers cannot be made real: only clients are relayed")
        kubernetes_client()
        if spares_servers(scenario) and scenario.servers not in SHARED:
            SHARED[scenario.servers] = start_shared(scenario)
        changelog = debian_13("kubernetes") / "usr/share/doc/golang-k8s-client-go-dev/changelog.Debian.gz"
        with free_ports() as ports:
            etcd = etcd_server(ControlPlane(scenario, ports).etcd.scenario)
        return {
            "kube-apiserver": version_of(api_server(), "--version"),
            "client-go": version_of("zcat", changelog),
            "etcd": version_of(etcd, "--version"),
        }

    def __init__(self, scenario: Scenario, ports: Iterator[int]) -> None:
        super().__init__(scenario, ports)
        self.settings: Settings = scenario.system
        (self.gateway,) = scenario.observers
        self.shared = spares_servers(scenario)
        self.plane = SHARED[scenario.servers] if self.shared else ControlPlane(scenario, ports)
        self.lease = f"lock-{secrets.token_hex(8)}"
        # Trials that share the API server's port need addresses of their own for the relay.
        high, low = divmod(self.client_port[self.gateway], 256)
        self.relay_host = {node: f"127.{high}.{low}.{n}" for n, node in enumerate(self.relay_host, 1)}
        self.client_port = {self.gateway: self.plane.api_port}

    def longest_timer_period(self) -> float:
        return 0.1 if self.shared else self.plane.etcd.settings.election_timeout

    def server_command(self, name: str, folder: Path) -> list[str]:
        return self.plane.command(name, folder)

    def client_command(self, client: Client, folder: Path) -> list[str]:
        timings = {
            "leaseDuration": client.ttl,
            "renewDeadline": self.settings.renew_deadline,
            "retryPeriod": self.settings.retry_period,
            "restartDelay": self.settings.restart_delay,
        }
        settings: dict[str, str | int] = {
            "server": self.address(client.name, self.gateway),
            "token": TOKEN,
            "lease": self.lease,
            "release": self.settings.release,
            **{name: round(seconds * 1e9) for name, seconds in timings.items()},
        }
        return [str(kubernetes_client()), json.dumps(settings)]

    def state_in(self, server: str, log_line: str) -> str | None:
        if server != self.gateway:
            return self.plane.etcd.state_in(server, log_line)
        return "serving" if "Serving securely on" in log_line else None

    async def boot(self, stage: Stage) -> None:
        if self.shared:
            # No fault strikes a member, so it does not matter which of them leads.
            for server in self.scenario.servers:
                stage.set_state(server, "leader" if server == "s1" else "serving")
            await stage.relay.listen_for(self.gateway)
            return
        for member in self.scenario.voters:
            stage.start_server(member)
        await stage.until(stage.leader)
        stage.start_server(self.gateway)
        await stage.until(lambda: self.gateway in stage.states)
        while not await asyncio.to_thread(is_ready, self.plane.api_port):
            await asyncio.sleep(POLL_S)

    async def operate(self, stage: Stage, kind: str, target: str) -> None:
        path = f"/apis/coordination.k8s.io/v1{NAMESPACE}/leases/{self.lease}"
        if (status := await asyncio.to_thread(status_of, self.plane.api_port, "DELETE", path)) != 200:
            raise Broken(f"the API server did not delete the Lease: its status is {status}")


SYSTEM = Kubernetes
