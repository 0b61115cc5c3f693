"""Measures locksim beside its peers, and against itself at other sizes. See docs/performance.md."""

import os
import re
import resource
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOCKSIM = Path(os.environ["LOCKSIM"])
BUILD = LOCKSIM.parent
STEADY = str(HERE / "steady.toml")
PROTOCOLS = ["etcd", "zookeeper", "redlock"]
FIRST_RELEASE = "5fbd8a1"
CHAOS_SEEDS = "500"
CHAOS: list[str | Path] = ["sweep", "chaos", "--seeds", CHAOS_SEEDS, "--jobs", "1"]


@dataclass
class Usage:
    cpu_s: float
    wall_s: float
    memory_mib: float
    output: str

    def figure(self, name: str) -> float:
        return float(re.findall(name + r" (\S+)", self.output)[0])


def cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(*command: str | Path, repeats: int = 3) -> Usage:
    """The quickest of a few runs: noise only ever adds time."""
    best: Usage | None = None
    for _ in range(repeats):
        start = time.monotonic()
        before = cpu_of_children()
        # GNU time, because a child of Python starts with Python's own peak memory.
        done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True,
                              check=True, env={**os.environ, "GOMAXPROCS": "1"})
        memory = float(done.stderr.split()[-1])
        usage = Usage(cpu_of_children() - before, time.monotonic() - start, memory / 1024, done.stdout)
        if best is None or usage.wall_s < best.wall_s:
            best = usage
    assert best is not None
    return best


def one_run(scenario: str, protocol: str, *changes: str, repeats: int = 3) -> Usage:
    """With all checkers on, and no history kept."""
    flags = [part for change in changes for part in ("--set", change)]
    return measure(LOCKSIM, "compare", scenario, "--protocol", protocol, "--seeds", "1", "--jobs", "1",
                   *flags, repeats=repeats)


def row(what: str, figure: str, goal: str) -> None:
    print(f"| {what} | {figure} | {goal} |", flush=True)


def event_loop() -> None:
    peer = BUILD / "phold_ns3"
    subprocess.run(["g++", "-std=c++17", "-O2", HERE / "peers/phold_ns3.cc", "-o", peer, "-lns3-core"],
                   check=True)
    theirs = max(measure(peer, "3000000", scheduler).figure("events_per_cpu_s")
                 for scheduler in ["Map", "Heap", "PriorityQueue"])
    ours = measure(BUILD / "phold")
    for part, what in [("queue", "event queue alone"), ("kernel", "whole kernel, over TCP connections")]:
        rate = ours.figure(part + "_events_per_cpu_s")
        row(f"PHOLD, {what}",
            f"{rate / theirs:.2f} x ns-3 ({rate / 1e6:.1f} and {theirs / 1e6:.1f} million events/s)", "2 x")


def models() -> None:
    peer = BUILD / "raft_peer"
    subprocess.run(["go", "build", "-o", peer, HERE / "peers/raft_peer.go"], check=True,
                   env={**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode"})
    theirs = measure(peer, "5000").figure("sim_s_per_cpu_s")
    rates = {protocol: 10_000 / one_run(STEADY, protocol, "duration=10000s").cpu_s for protocol in PROTOCOLS}
    row("etcd model",
        f"{rates['etcd'] / theirs:.2f} x etcd's Raft ({rates['etcd']:,.0f} and {theirs:,.0f} simulated s/s)",
        "6 x")
    for protocol in PROTOCOLS[1:]:
        row(f"{protocol} model", f"{rates[protocol] / rates['etcd']:.2f} x the etcd model", "1 x")


def first_release() -> Path:
    """It is built from this repository's history, as its own manual says."""
    source = BUILD / FIRST_RELEASE
    program = source / "build/locksim"
    if not program.exists():
        source.mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=HERE.parents[1])
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        subprocess.run(["cmake", "-S", source, "-B", program.parent, "-G", "Ninja"], stdout=sys.stderr,
                       check=True)
        subprocess.run(["ninja", "-C", program.parent, "locksim"], stdout=sys.stderr, check=True)
    return program


def release() -> None:
    programs = [first_release(), LOCKSIM]
    rounds = [[measure(program, *CHAOS, repeats=1).cpu_s for program in programs] for _ in range(5)]
    then, now = (min(times[i] for times in rounds) for i in range(2))
    row("A sweep of `chaos`", f"{then / now:.2f} x release 0.1.0 ({now:.2f} and {then:.2f} s)", "2 x")


def browser() -> None:
    script = HERE.parent / "playground/speed.mjs"
    theirs = float(subprocess.check_output(["node", script, "chaos", CHAOS_SEEDS, *PROTOCOLS]))
    native = measure(LOCKSIM, *CHAOS).wall_s
    row("The same seeds in WebAssembly", f"{native / theirs:.2f} x native ({theirs:.2f} and {native:.2f} s)",
        "0.5 x")


def threads() -> None:
    sweep = ["sweep", "chaos", "--vary", "lock.ttl=5s,10s", "--seeds", "300", "--jobs"]
    one, two = (measure(LOCKSIM, *sweep, jobs).wall_s for jobs in "12")
    row("A sweep on 2 threads", f"{one / two:.2f} x one thread", "1.8 x")


def growth(protocol: str, small: str, large: str, *changes: str) -> tuple[float, float]:
    """In time and in memory. Ten small runs surround each large one, so that a drift in speed hits both."""
    times, memories = [], []
    for _ in range(3):
        runs = [one_run(STEADY, protocol, size, *changes, repeats=1)
                for size in [small] * 5 + [large] + [small] * 5]
        middle = runs.pop(5)
        times.append(middle.cpu_s / statistics.mean(run.cpu_s for run in runs))
        memories.append(middle.memory_mib / statistics.mean(run.memory_mib for run in runs))
    return statistics.median(times), statistics.median(memories)


def scaling() -> None:
    for protocol in PROTOCOLS:
        slower, larger = growth(protocol, "duration=4000s", "duration=40000s")
        row(f"Ten times the duration, {protocol}", f"{slower:.1f} x the time, {larger:.2f} x the memory",
            "at most 11 x and 1.2 x")


def clients() -> None:
    for protocol in PROTOCOLS:
        few, many = (growth(protocol, f"clients.1.count={count}", f"clients.1.count={10 * count}",
                            "clients.1.rate=1", f"duration={duration}")[0]
                     for count, duration in [(100, "100s"), (1000, "20s")])
        row(f"100 to 1,000 clients, and on to 10,000, {protocol}", f"{few:.1f} and {many:.1f} x the time",
            "at most 12 x")


def memory() -> None:
    for protocol in PROTOCOLS:
        crowd = one_run(STEADY, protocol, "clients.1.count=10000", "clients.1.rate=0.1", repeats=1)
        day = one_run("chaos", protocol, "duration=1d", repeats=1)
        row(f"10,000 clients; a day of `chaos`, {protocol}",
            f"{crowd.memory_mib:.0f} MiB; {day.memory_mib:.0f} MiB", "under 1 GiB")


def main() -> None:
    parts = [event_loop, models, release, browser, threads, scaling, clients, memory]
    print("| Measure | Figure | Goal |\n|---|---|---|")
    for part in parts:
        if len(sys.argv) == 1 or part.__name__ in sys.argv:
            part()


if __name__ == "__main__":
    main()
