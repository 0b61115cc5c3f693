"""PostgreSQL, with a standby or behind PgBouncer, under libpq."""

import asyncio
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from signal import SIGINT, SIGTERM

from ..errors import Refused
from ..namespace import Namespace
from ..network import SERVER_HOST, Route
from ..quantities import Distribution, duration
from ..scenario import Client, Scenario, Table
from ..stage import Stage
from ..system import OwnerOf, System, milliseconds
from ..tools import CLIENTS, DEBIAN_PYTHON, built, output_of, package_version

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
# Neither server runs as root. A change of user clears the signal that the harness has asked for.
AS_NOBODY = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "--pdeathsig=KILL")
DATABASE = "template1"
# The other databases go, because every trial copies the folder.
SCHEMA = """
CREATE TABLE locks (name text PRIMARY KEY, owner text, expires timestamptz, token bigint NOT NULL DEFAULT 0)
INSERT INTO locks (name) VALUES ('lock')
ALTER DATABASE template0 IS_TEMPLATE false
DROP DATABASE template0
DROP DATABASE postgres
"""
TIMEOUTS = ("idle_session_timeout", "idle_in_transaction_session_timeout")


@dataclass(frozen=True)
class Settings:
    lock: str
    keep_alive: tuple[int, int, int]  # Idle and interval in seconds, and the count.
    user_timeout: float
    timeouts: dict[str, float]
    synchronous: bool
    failover_after: float
    pooled: bool
    pooler_keepalive: bool
    server_idle_timeout: float
    watch: bool
    heartbeat: float  # 0: none.
    retry: Distribution


def whole_seconds(table: Table, key: str, default: str) -> int:
    text = table.take(key, default)
    if duration(text) % 1:
        raise table.refusal(key, text, "the kernel takes whole seconds")
    return int(duration(text))


def give_to_nobody(folder: Path) -> None:
    output_of(["chown", "--recursive", "nobody:nogroup", folder])


@cache
def fresh_database() -> Path:
    def build(folder: Path) -> None:
        # Under /tmp, because the way to the build folder may be closed to that user.
        scratch = Path(output_of([*AS_NOBODY, "mktemp", "--directory"]).strip())
        try:
            initdb = ["--username=postgres", "--auth=trust", "--locale=C", "--wal-segsize=1", "--no-sync"]
            output_of([*AS_NOBODY, PROGRAMS / "initdb", *initdb, scratch], scratch)
            alone: list[str | Path] = [*AS_NOBODY, PROGRAMS / "postgres", "--single", "-D", scratch]
            alone += ["--exit_on_error=on", DATABASE]
            subprocess.run(alone, cwd=scratch, input=SCHEMA, text=True, capture_output=True, check=True)
            shutil.rmtree(folder / "data", ignore_errors=True)
            shutil.copytree(scratch, folder / "data")
        finally:
            shutil.rmtree(scratch)

    return built("postgres-database", [Path(__file__), PROGRAMS / "postgres"], build) / "data"


class Postgres(System):
    title = "PostgreSQL"
    packages = ("postgresql-15", "pgbouncer", "python3-psycopg2", "nftables", "iproute2")
    units = ("postgresql", "pgbouncer")
    default_servers = 1
    faults = ("pause", "hang", "crash", "stop", "partition", "power-loss")
    starts_at_once = 3
    strict_medians = True
    has_sessions = counts_requests = False

    @classmethod
    def read_settings(cls, table: Table) -> Settings:
        return Settings(
            lock=table.choice("lock", "session", "transaction", "row", "lease"),
            keep_alive=(
                whole_seconds(table, "keepalive_idle", "2h"),
                whole_seconds(table, "keepalive_interval", "75s"),
                table.take("keepalive_count", 9),
            ),
            user_timeout=duration(table.take("user_timeout", "0s")),
            timeouts={key: duration(table.take(key, "0s")) for key in TIMEOUTS},
            synchronous=table.take("synchronous", False),
            failover_after=duration(table.take("failover_after", "30s")),
            pooled=table.choice("pooler", "none", "transaction") != "none",
            pooler_keepalive=table.take("pooler_keepalive", False),
            server_idle_timeout=duration(table.take("server_idle_timeout", "10m")),
            watch=table.take("watch", False),
            heartbeat=duration(table.take("heartbeat", "0s")),
            retry=table.draw("retry", "uniform(50ms, 250ms)"),
        )

    @classmethod
    def observer_count(cls, settings: Settings) -> int:
        return int(settings.pooled)

    @classmethod
    def versions(cls, scenario: Scenario) -> dict[str, str]:
        if os.geteuid() != 0:
            raise Refused("PostgreSQL's trials need root, for a network namespace")
        if len(scenario.voters) > 1:
            returns = any(fault.lasts and fault.kind in ("crash", "stop") for fault in scenario.faults)
            if len(scenario.voters) > 2 or scenario.observers or returns:
                raise Refused("the real run has one standby, with no pooler, and then restarts nothing")
        fresh_database()
        return {
            "postgresql": output_of([PROGRAMS / "postgres", "--version"]).split()[2],
            **({"pgbouncer": package_version("pgbouncer")} if scenario.observers else {}),
            "psycopg2": package_version("python3-psycopg2"),
        }

    def __init__(self, scenario: Scenario, ports: Iterator[int]) -> None:
        super().__init__(scenario, ports)
        self.settings: Settings = scenario.system
        self.has_gateways = self.settings.pooled
        self.relays_clients = True

    def routes(self, owner_of: OwnerOf) -> list[Route]:
        return []

    def retry_delay(self, random: Random) -> float:
        return self.settings.retry(random)

    def longest_timer_period(self) -> float:
        return max(0.34, self.settings.heartbeat, self.ping_period() if self.scenario.voters[1:] else 0)

    def ping_period(self) -> float:
        return min(1.0, self.settings.failover_after / 3)

    async def boot(self, stage: Stage) -> None:
        self.network = stage.relay = Namespace(self.relay_host, self.client_port)
        stage.folder.chmod(0o711)
        for server in self.scenario.servers:
            folder = stage.processes[server].folder
            if server in self.scenario.voters:
                await asyncio.to_thread(self.copy_database, server, folder)
            else:
                await stage.until(lambda: "s1" in stage.states)
            stage.start_server(server)

    def copy_database(self, server: str, folder: Path) -> None:
        output_of(["cp", "--archive", fresh_database(), folder])
        if server != "s1":
            (folder / "data" / "standby.signal").touch()
        give_to_nobody(folder)
        # Recovery begins by syncing every file, which would otherwise include the writing of this copy.
        if any(fault.kind == "crash" and fault.lasts for fault in self.scenario.faults):
            output_of([*AS_NOBODY, PROGRAMS / "initdb", "--sync-only", folder / "data"], folder)

    def connection(self, caller: str, *servers: str) -> str:
        hosts = ",".join(self.relay_host[caller] for _ in servers)
        ports = ",".join(str(self.client_port[server]) for server in servers)
        return f"host={hosts} port={ports} user=postgres dbname={DATABASE} sslmode=disable gssencmode=disable"

    def server_command(self, name: str, folder: Path) -> list[str]:
        hosts = ",".join([SERVER_HOST, *self.relay_host.values()])
        if name in self.scenario.observers:
            file = self.pooler_file(name, hosts, folder)
            return self.network.command(*AS_NOBODY, "/usr/sbin/pgbouncer", file)
        settings = self.settings
        idle, interval, count = settings.keep_alive
        options = {
            "listen_addresses": hosts,
            "port": self.client_port[name],
            "unix_socket_directories": "",
            "shared_buffers": "1MB",
            "dynamic_shared_memory_type": "mmap",
            "tcp_keepalives_idle": idle,
            "tcp_keepalives_interval": interval,
            "tcp_keepalives_count": count,
            "tcp_user_timeout": milliseconds(settings.user_timeout),
            **{key: milliseconds(value) for key, value in settings.timeouts.items()},
        }
        manager: list[str] = []
        if name != "s1":
            primary = self.connection(name, "s1")
            options["primary_conninfo"] = primary
            times = map(str, (self.ping_period(), settings.failover_after))
            script = str(CLIENTS / "postgres" / "manager.py")
            manager = [DEBIAN_PYTHON, script, primary, self.connection(name, name), *times]
        elif settings.synchronous and self.scenario.voters[1:]:
            options["synchronous_standby_names"] = "*"
        flags = [f"--{key}={value}" for key, value in options.items()]
        server = [*AS_NOBODY, str(PROGRAMS / "postgres"), "-D", str(folder / "data"), *flags]
        return self.network.command(*manager, *server)

    def pooler_file(self, name: str, hosts: str, folder: Path) -> str:
        settings = self.settings
        lines = [
            "[databases]",
            f"{DATABASE} = host={self.relay_host[name]} port={self.client_port['s1']} user=postgres",
            "[pgbouncer]",
            f"listen_addr = {hosts}",
            f"listen_port = {self.client_port[name]}",
            "unix_socket_dir =",
            "auth_type = any",
            "pool_mode = transaction",
            f"server_idle_timeout = {settings.server_idle_timeout}",
        ]
        if settings.pooler_keepalive:
            names = ("tcp_keepidle", "tcp_keepintvl", "tcp_keepcnt", "tcp_user_timeout")
            values = (*settings.keep_alive, milliseconds(settings.user_timeout))
            lines += [f"{key} = {value}" for key, value in zip(names, values)]
        file = folder / "pgbouncer.ini"
        file.write_text("\n".join(lines) + "\n")
        give_to_nobody(folder)
        return str(file)

    def client_command(self, client: Client, folder: Path) -> list[str]:
        connection = self.connection(client.name, *(self.scenario.observers or self.scenario.voters))
        if self.scenario.voters[1:]:
            connection += " target_session_attrs=read-write"
        options = {
            "connection": connection,
            "lock": self.settings.lock,
            "ttl_s": client.ttl,
            "watch": self.settings.watch,
            "heartbeat_s": self.settings.heartbeat,
        }
        script = str(CLIENTS / "postgres" / "client.py")
        return self.network.command(DEBIAN_PYTHON, script, json.dumps(options))

    def state_in(self, server: str, log_line: str) -> str | None:
        if "ready to accept connections" in log_line:
            return "leader"
        if "started streaming WAL" in log_line:
            return "follower"
        return "serving" if "process up: PgBouncer" in log_line else None

    def stop_signal(self, server: str) -> int:
        """A fast shutdown, as pg_ctl and Debian's service ask for."""
        return SIGINT if server in self.scenario.voters else SIGTERM


SYSTEM = Postgres
