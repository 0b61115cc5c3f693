"""How long the page of a 200,000-event run takes to open and to pan, beside that of a short run."""
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOCKSIM = os.environ.get("LOCKSIM", str(ROOT / "build" / "locksim"))
EVENTS = 200_000


def run(seconds: float, *more: str) -> int:
    """Plays `chaos` on etcd, and returns its number of events."""
    words = [LOCKSIM, "run", "chaos", "--protocol", "etcd", "--set", f"duration={seconds:.0f}s", "--json"]
    return int(json.loads(subprocess.check_output([*words, *more]))["metrics"]["events"])


def main() -> None:
    subprocess.run([ROOT / "page" / "install-tools"], check=True)
    long = 600 * EVENTS / run(600)
    while run(long) < EVENTS:
        long *= 1.01
    with tempfile.TemporaryDirectory() as folder:
        pages = {10.0: Path(folder, "short.html"), long: Path(folder, "long.html")}
        headings = []
        for seconds, page in pages.items():
            began = time.monotonic()
            events = run(seconds, "--html", str(page))
            took = time.monotonic() - began
            headings.append(f"{events:,} events: {page.stat().st_size / 1e6:.1f} MB, written in {took:.2f} s")
        script = ROOT / "tests" / "page" / "timing.mjs"
        timings = json.loads(subprocess.check_output(["node", script, *pages.values()]))
    for heading, timing in zip(headings, timings):
        print(f"{heading}, open in {timing['open'] / 1000:.2f} s ({timing['openCpu'] / 1000:.2f} s of CPU)")
        for view, frames in timing["frames"].items():
            median, slow = statistics.median(frames["gaps"]), statistics.quantiles(frames["gaps"], n=20)[-1]
            ratio = frames["cpu"] / timings[0]["frames"][view]["cpu"]
            print(f"  panning, {view}: {median:.1f} ms a frame (p95 {slow:.1f}); "
                  f"{frames['cpu']:.1f} ms of CPU, {ratio:.2f} times the short run's")


if __name__ == "__main__":
    main()
