"""How long the playground takes to open and to answer a click, on its opening scenario and the course's."""
import json
import statistics
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = [
    "", "holder-crash --protocol zookeeper", "gc-pause --protocol redlock", "gc-pause --protocol zookeeper",
    "gc-pause --protocol etcd", "fencing --protocol etcd", "ntp-rollback", "clock-jump",
    "leader-crash --protocol etcd", "leader-freeze --protocol etcd", "partition --protocol etcd",
    "zookeeper-herd --set clients.1.count=8",
]
OPEN_MS, CLICK_MS = 2000, 100


def main() -> None:
    script = ROOT / "tests" / "playground" / "timing.mjs"
    timings = json.loads(subprocess.check_output(["node", script, *SCENARIOS]))
    print(f"{'Milliseconds':40} {'to open':>8} {'a click':>8} {'slowest':>8}")
    for scenario, timing in zip(SCENARIOS, timings):
        click, slowest = statistics.median(timing["answers"]), max(timing["answers"])
        missed = "  over the aim" if timing["open"] > OPEN_MS or click > CLICK_MS else ""
        name = scenario or "the opening scenario"
        print(f"{name:40} {timing['open']:8.0f} {click:8.0f} {slowest:8.0f}{missed}")
    print(f"{'The aim':40} {OPEN_MS:8} {CLICK_MS:8}")


if __name__ == "__main__":
    main()
