"""list, show, settings and run."""
import json
import re

from support import ROOT, CommandTest

MEASURED = """
[[clients]]
count = 2
hold = "samples(data/holds.csv, hold, ms)"
"""


class Catalogue(CommandTest):
    def test_list_has_every_built_in_with_the_core_first(self):
        entries = self.json("list")
        names = [entry["name"] for entry in entries]
        self.assertCountEqual(names, [path.stem for path in (ROOT / "scenarios/library").glob("*.toml")])
        self.assertEqual(names[:3], ["baseline", "gc-pause", "fencing"])
        self.assertEqual(re.findall(r"^  (\S+)  ", self.locksim("list").stdout, re.MULTILINE), names)
        self.assertTrue(all(entry["title"] and entry["lesson"] for entry in entries))

    def test_list_searches(self):
        names = [entry["name"] for entry in self.json("list", "NTP")]
        self.assertIn("ntp-rollback", names)
        self.assertNotIn("baseline", names)

    def test_show_gives_a_file_that_runs_the_same(self):
        for changes in [[], ["--set", "lock.ttl=4s"]]:
            self.write("mine.toml", self.locksim("show", "gc-pause", *changes).stdout)
            self.assertEqual(self.json("run", "mine.toml")["digest"],
                             self.json("run", "gc-pause", *changes)["digest"])
        self.assertEqual(self.json("show", "mine.toml")["lock"]["ttl"], "4s")

    def test_the_reference_page_is_current(self):
        self.assertEqual(self.locksim("settings", "--markdown").stdout,
                         (ROOT / "docs/settings.md").read_text("utf-8"), "run ./dev docs")

    def test_settings_finds_a_key_by_its_real_name(self):
        for word, key in [("tickTime", "zookeeper.tick"), ("ETCD_HEARTBEAT_INTERVAL", "etcd.heartbeat"),
                          ("down-after-milliseconds", "redis.down_after")]:
            self.assertEqual([entry["key"] for entry in self.json("settings", word)], [key])

    def test_a_dropped_row_of_measurements_is_in_the_notes(self):
        change = "faults.1.for=samples(" + self.write("gc.csv", "pause_ms\n12\nNaN\n") + ")"
        for words in ["run", "--set"], ["compare", "--seeds", 1, "--set"], ["sweep", "--seeds", 1, "--vary"]:
            self.assertIn("gc.csv leave out line 3", str(self.json(words[0], "gc-pause", *words[1:], change)))

    def test_settings_searches(self):
        self.assertEqual([(entry["key"], entry["default"]) for entry in self.json("settings", "lock.ttl")],
                         [("lock.ttl", "10s")])


class Run(CommandTest):
    def test_flags_go_before_the_file_and_the_file_before_the_defaults(self):
        def choice(*arguments):
            result = self.json("run", *arguments)
            return result["protocol"], result["seed"]

        self.write("f.toml", 'protocol = "etcd"\nseed = 9\n[[clients]]')
        self.assertEqual(choice("baseline"), ("redlock", 1))
        self.assertEqual(choice("f.toml"), ("etcd", 9))
        self.assertEqual(choice("f.toml", "--protocol", "ZooKeeper", "--seed", 2**53 - 1),
                         ("zookeeper", 2**53 - 1))

    def test_a_trace_changes_nothing(self):
        self.assertEqual(self.json("run", "gc-pause", "--trace", "t.jsonl"), self.json("run", "gc-pause"))
        self.assertIn("fact", [json.loads(line)["kind"] for line in self.read("t.jsonl").splitlines()])

    def test_errors_name_the_file_the_line_and_the_key(self):
        self.refused("run", self.write("f.toml", "[lock]\nttl = 10"), saying="f.toml:2: lock.ttl: ")
        self.write("f.toml", '[[clients]]\n[[faults]]\nkind = "pause"\nat = "1s"\ntarget = "c9"')
        self.refused("run", "f.toml", saying=["f.toml:5: faults.1.target: ", "c9"])
        self.assertNotIn("f.toml:5", self.refused("run", "f.toml", "--set", "faults.1.target=c8"))

    def test_samples_are_found_beside_the_scenario_and_saved_with_it(self):
        self.write("评审 1/f.toml", MEASURED)
        self.write("评审 1/data/holds.csv", "\ufeffday,hold\r\n1,120\r\n\r\n2,80.5\r\n")
        first = self.json("run", "评审 1/f.toml", "--protocol", "etcd", "--seed", 4, "--save", "saved.toml")
        self.assertIn('"samples([80500us, 120ms])"', self.read("saved.toml"))
        (self.folder / "评审 1/data/holds.csv").unlink()
        again = self.json("run", "saved.toml")
        self.assertEqual((again["digest"], again["replayed"]), (first["digest"], True))

    def test_samples_on_the_command_line_are_also_found_in_the_current_folder(self):
        self.write("away/f.toml", "[[clients]]")
        self.write("holds.txt", "3s")
        shown = self.json("show", "away/f.toml", "--set", "clients.1.hold=samples(holds.txt)")
        self.assertEqual(shown["clients"][0]["hold"], "samples([3s])")


class Replay(CommandTest):
    def test_another_digest_shows_the_run_names_both_models_and_fails(self):
        model = self.json("run", "gc-pause", "--save", "f.toml")["model"]
        self.write("f.toml", re.sub(r'model = .*\ndigest = .*', 'model = 77\ndigest = "0"',
                                    self.read("f.toml")))
        done = self.locksim("run", "f.toml", status=1)
        self.assertIn("c2", done.stdout)
        self.assertRegex(done.stderr, rf"model 77 .* model {model} ")
        self.assertFalse(self.json("run", "f.toml", "--seed", 1, status=1)["replayed"])

    def test_a_run_of_model_1_opens_and_says_where_to_read_why_it_differs(self):
        done = self.locksim("run", ROOT / "tests/cli/fixtures/saved.model-1.toml", status=1)
        self.assertIn("A reset loses the reply to a SET", done.stdout)
        self.assertIn("saved by model 1", done.stderr)
        self.assertIn("docs/redlock.md", done.stderr)
        for page in re.findall(r"docs/\w+\.md", done.stderr):
            self.assertIn("## Changes from model 1", (ROOT / page).read_text())

    def test_a_flag_that_overrides_the_file_is_no_replay(self):
        self.locksim("run", "gc-pause", "--save", "f.toml")
        for flags in [["--seed", 2], ["--protocol", "etcd"], ["--set", "lock.ttl=3s"]]:
            self.assertNotIn("replayed", self.json("run", "f.toml", *flags))

    def test_a_file_of_the_first_format_still_opens(self):
        # Its digest holds only as long as its model does. What it shows must hold for good.
        fixture = ROOT / "tests/cli/saved-format-1.toml"
        result = self.json("run", fixture, "--set", "title=Any model will do")
        self.assertEqual((result["protocol"], result["seed"]), ("etcd", 7))
        self.assertEqual(result["violations"][0]["cause"], "stale_holder")
        if result["model"] == self.json("show", fixture)["saved"]["model"]:
            self.assertTrue(self.json("run", fixture)["replayed"])
