"""However a sweep is split up, it ends with the same bytes."""
import json
import signal
import subprocess
import time
from pathlib import Path

from support import LOCKSIM
from sweeping import SweepingTest

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = ("sweep", "pause.toml", "--vary", "faults.1.for=exp(5s)", "--vary", "cluster.quorum=majority,4",
         "--seeds", 7)
FAST = "sweep", "outlast.toml", "--protocol", "redlock", "--vary", "lock.ttl=100ms,400ms"
PRECISE = *FAST, "--set", "redlock.retry=50ms", "--precision", "6%"
LIMITED = *FAST, "--max-events", 600, "--seeds", 30


class Shards(SweepingTest):
    def shards(self, sweep, count):
        return [self.write(f"{number}.json", self.locksim(*sweep, "--shard", f"{number}/{count}").stdout)
                for number in range(count, 0, -1)]

    def test_jobs_and_shards_change_nothing(self):
        for sweep, count in (SMALL, 3), (SMALL, 9), (PRECISE, 3), (LIMITED, 4):
            whole = self.locksim(*sweep, "--jobs", 1, "--csv", "whole.csv", "--json").stdout
            self.assertEqual(self.locksim(*sweep, "--jobs", 2, "--csv", "-").stdout, self.read("whole.csv"))
            merged = self.locksim("merge", *self.shards(sweep, count), "--csv", "merged.csv", "--json").stdout
            self.assertEqual(merged, whole)
            self.assertEqual(self.read("merged.csv"), self.read("whole.csv"))
            self.assertEqual("--max-events" in self.read("whole.csv"), sweep is LIMITED)

    def test_merge_refuses(self):
        three, two, one = self.shards(FAST, 3)
        self.refused("merge", one, three, saying="missing: 2/3")
        self.refused("merge", one, two, two, three, saying="2/3 is given twice")
        for more, saying in [(("--seeds", 9), "--seeds"), (("--set", "duration=2s"), "scenario"),
                             (("--vary", "lock.count=1"), "--vary"), (("--first-seed", 2), "--first-seed")]:
            self.locksim(*FAST, *more, "--shard", "2/3", "--save", "other.json")
            self.refused("merge", one, "other.json", three, saying=saying)
        text = self.read(two)
        for changed, saying in [(text[:len(text) // 2], "cut short"), ("", "empty"), ("a,b\n", "not a shard"),
                                (text.replace('"runs":33', '"runs":32'), "checksum"),
                                (text.replace('"format":1', '"format":99'), "format 99"),
                                (text.replace('"model":', '"model":77'), "model")]:
            self.refused("merge", one, self.write("other.json", changed), three,
                         saying=["other.json", saying])

    def test_bad_flags(self):
        for shard in "0/3", "4/3", "3", "a/b":
            self.refused(*FAST, "--shard", shard, saying="I/N")
        self.refused(*FAST, "--shard", "1/2", "--csv", "part.csv", saying="merge")


class Checkpoints(SweepingTest):
    SWEEP = *FAST, "--seeds", 1500, "--csv", "out.csv"

    def stop_midway(self, how):
        """Lets the sweep run in short bursts, so that it writes a checkpoint long before its end."""
        checkpoint = self.folder / "out.csv.checkpoint"
        with subprocess.Popen([LOCKSIM, *map(str, self.SWEEP), "--jobs", "1"], cwd=self.folder,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and not (checkpoint.exists() and self.saved_runs() > 0):
                process.send_signal(signal.SIGCONT)
                time.sleep(0.005)
                process.send_signal(signal.SIGSTOP)
                time.sleep(0.1)
            process.send_signal(how)
            process.send_signal(signal.SIGCONT)
            message = process.communicate()[1]
        self.assertEqual(process.returncode, -how)
        self.assertLess(self.saved_runs(), 3000)
        return message

    def saved_runs(self):
        return sum(row["summary"]["runs"]
                   for row in json.loads(self.read("out.csv.checkpoint"))["sweep"]["rows"])

    def test_a_stopped_sweep_resumes_to_the_same_bytes(self):
        self.assertIn("from the beginning", self.locksim(*self.SWEEP, "--resume").stderr)
        whole = self.read("out.csv")
        for how in signal.SIGKILL, signal.SIGTERM:
            self.write("out.csv", "earlier")
            message = self.stop_midway(how)
            self.assertEqual("--resume" in message, how == signal.SIGTERM)
            self.assertEqual(self.read("out.csv"), "earlier")
            self.refused(*self.SWEEP, "--resume", "--set", "duration=2s", saying="another sweep")
            self.refused("merge", "out.csv.checkpoint", saying="unfinished")
            runs = self.saved_runs()
            self.assertIn(f"{runs:,} run", self.locksim(*self.SWEEP, "--resume").stderr)
            self.assertEqual(self.read("out.csv"), whole)
            self.assertEqual(list(self.folder.glob("*checkpoint*")), [])

    def test_a_forgotten_resume_loses_nothing(self):
        self.write("out.csv.checkpoint", "hours of work")
        self.assertIn("out.csv.checkpoint.old", self.locksim(*FAST, "--seeds", 1, "--csv", "out.csv").stderr)
        self.assertEqual(self.read("out.csv.checkpoint.old"), "hours of work")


class EarlierFormats(SweepingTest):
    """The fixtures were written by the first release, and stay as they are."""

    def test_shards_of_format_1(self):
        row, = self.rows("merge", FIXTURES / "shard-1-of-2.format-1.json",
                         FIXTURES / "shard-2-of-2.format-1.json")
        self.assertEqual((row["protocol"], row["lock.ttl"], row["runs"], row["grants"]),
                         ("redlock", "0.1", "10", "20"))

    def test_shards_of_model_1_say_so(self):
        done = self.locksim("merge", *FIXTURES.glob("shard-*.format-1.json"), "--json")
        self.assertEqual(json.loads(done.stdout)["model"], 1)
        self.assertIn("runs of model 1", done.stderr)

    def test_a_checkpoint_of_model_1_is_kept_and_not_resumed(self):
        text = (FIXTURES / "checkpoint.format-1.json").read_text()
        saved = json.loads(text)["sweep"]
        self.refused("sweep", self.write("idle.toml", saved["scenario"]), "--protocol", "none", "--seeds",
                     saved["seeds"], "--checkpoint", self.write("saved", text), "--resume",
                     saying=["runs of model 1", "cannot be mixed"])
        self.assertEqual(self.read("saved"), text)

    def test_a_checkpoint_of_format_1(self):
        saved = json.loads((FIXTURES / "checkpoint.format-1.json").read_text())
        done = saved["sweep"]["rows"][0]["summary"]["runs"]
        # Runs of two models must not be mixed, but the file's layout has to stay readable.
        saved["model"] = self.json("run", "outlast.toml")["model"]
        self.write("saved", json.dumps(saved))
        self.write("idle.toml", saved["sweep"]["scenario"])
        resumed = self.locksim("sweep", "idle.toml", "--protocol", "none", "--seeds", saved["sweep"]["seeds"],
                               "--checkpoint", "saved", "--resume", "--json")
        self.assertIn(f"{done:,} run", resumed.stderr)
        self.assertEqual(json.loads(resumed.stdout)["rows"][0]["metrics"]["grants"], saved["sweep"]["seeds"])
