"""What release 0.1.0 wrote still opens. Its checkpoint is in test_sweep_pieces.py.

Running this file, with LOCKSIM naming that release, writes the fixture.
"""
import csv
import io
import json
import subprocess
import tempfile
from pathlib import Path

from support import LOCKSIM, CommandTest

FIXTURE = Path(__file__).parent / "fixtures" / "written-by-0.1.0.json"
SWEEP = "sweep", "gc-pause", "--protocol", "redlock,redis,zookeeper,etcd", "--seeds", "4"


def defaults(settings):
    return {entry["key"]: entry["default"] for entry in settings}


def write_fixture():
    def printed(*words):
        return subprocess.check_output(["locksim", *words], executable=LOCKSIM, encoding="utf-8", cwd=folder)

    with tempfile.TemporaryDirectory() as folder:
        assert printed("--version") == "locksim 0.1.0 (model 1)\n"
        names = [entry["name"] for entry in json.loads(printed("list", "--json"))]
        Path(folder, "f.toml").write_text(printed("show", "zone-outage", "--set", "lesson=", "--set",
                                                  "clients.1.hold=samples([10ms, 30ms])"), encoding="utf-8")
        printed("shrink", "gc-pause", "--set", "lesson=", "--save", "shrunk.toml")
        written = {
            "defaults": defaults(json.loads(printed("settings", "--json"))),
            "scenario": Path(folder, "f.toml").read_text(encoding="utf-8"),
            "scenario_json": printed("show", "f.toml", "--json"),
            "saved": {"shrunk": Path(folder, "shrunk.toml").read_text(encoding="utf-8"),
                      **{name: printed("run", name, "--set", "lesson=", "--save", "-") for name in names}},
            "shards": [printed(*SWEEP, "--shard", shard) for shard in ("1/2", "2/2")],
            "csv": printed(*SWEEP, "--csv", "-"),
        }
    FIXTURE.write_text(json.dumps(written, indent=1) + "\n", encoding="utf-8")


class Released(CommandTest):
    def setUp(self):
        super().setUp()
        self.old = json.loads(FIXTURE.read_text(encoding="utf-8"))

    def test_every_key_is_there_with_its_default(self):
        now = defaults(self.json("settings"))
        self.assertEqual({key: now.get(key, "gone") for key in self.old["defaults"]}, self.old["defaults"])

    def test_a_scenario_means_the_same_and_meets_its_expectations(self):
        self.write("f.toml", self.old["scenario"])
        self.assertEqual(self.json("show", "f.toml"), json.loads(self.old["scenario_json"]))
        self.locksim("check", "f.toml", "--seeds", 1)

    def test_each_saved_run_replays_or_says_that_the_model_has_changed(self):
        replayed = 0
        for name, text in self.old["saved"].items():
            with self.subTest(name):
                done = subprocess.run([LOCKSIM, "run", self.write("f.toml", text), "--json"], cwd=self.folder,
                                      capture_output=True, encoding="utf-8")
                self.assertIn(done.returncode, (0, 1), done.stderr)
                self.assertEqual(json.loads(done.stdout)["replayed"], done.returncode == 0)
                self.assertEqual("saved by model 1" in done.stderr, done.returncode == 1)
                replayed += done.returncode == 0
        self.assertGreater(replayed, len(self.old["saved"]) / 2)

    def test_shards_merge_to_the_figures_of_that_release(self):
        def rows(text):
            return list(csv.DictReader(io.StringIO(text)))
        shards = [self.write(f"{number}.json", text) for number, text in enumerate(self.old["shards"])]
        now, then = rows(self.locksim("merge", *shards, "--csv", "-").stdout), rows(self.old["csv"])
        self.assertEqual(len(now), 4)
        for new, old in zip(now, then):
            self.assertIn("Model 1 made these runs", new["notes"])
            figures = {column: cell for column, cell in old.items()
                       if column != "notes" and not cell.startswith("locksim ")}
            self.assertEqual({column: new.get(column) for column in figures}, figures)
            self.assertEqual(new["lost_locks"], "")


if __name__ == "__main__":
    write_fixture()
