"""Runs the commands of the course, the guides and docs/pages.md, and holds them to their claims."""
import os
import re
import shlex
import shutil
import subprocess

from support import LOCKSIM, ROOT, CommandTest

DOCS = ROOT / "docs"


class CourseTest(CommandTest):
    def play(self, page):
        """The JSON of each of the page's commands. The caller unpacks them, so none can go unchecked."""
        results = []
        for line in re.findall(r"^locksim (.*)$", (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE):
            if line.endswith(" --csv -"):
                self.printed = self.locksim(*shlex.split(line)).stdout
            results.append(self.json(*shlex.split(line.replace(" --csv -", ""))))
        return results

    def follow(self, page):
        """Runs each `$ locksim` line, which must print the lines under it. `...` stands for any lines."""
        text = page.read_text(encoding="utf-8")
        steps = re.findall(r"^\$ locksim (.*)\n((?:(?!\$ |```).*\n)*)", text, re.MULTILINE)
        opening = next(step for step in steps if " > " not in step[0])
        self.assertTrue(opening[1], "a guide opens with a command and its output")
        for line, shown in steps:
            command, _, file = line.partition(" > ")
            printed = self.locksim(*shlex.split(command)).stdout.replace(LOCKSIM, "locksim")
            if file:
                self.write(file, printed)
            if shown:
                pattern = "".join(r"(?:.*\n)*?" if each == "...\n" else re.escape(each)
                                  for each in shown.splitlines(keepends=True))
                self.assertTrue(re.fullmatch(pattern, printed), f"locksim {line} prints:\n{printed}")

    def violated(self, comparison, name):
        return [row["properties"][name]["violated"] for row in comparison["rows"]]

    def broken(self, run):
        return {name for name, verdict in run["verdicts"].items() if verdict == "violated"}

    def test_leases(self):
        crash, long_ttl = self.play("course/1-leases.md")
        self.assertEqual(self.broken(crash), set())
        self.assertTrue(9 < crash["grants"][1]["granted_s"] < 15.1)
        redlock, zookeeper, etcd = self.violated(long_ttl, "progress")
        self.assertEqual((redlock, zookeeper), (20, 20))
        self.assertTrue(0 < etcd < 20)

    def test_the_pause(self):
        for comparison in self.play("course/2-the-pause.md"):
            self.assertEqual(self.violated(comparison, "mutual_exclusion"), [20, 20, 20])
            self.assertEqual(self.violated(comparison, "data_integrity"), [20, 20, 20])
            self.assertEqual(self.violated(comparison, "consensus"), [None, 0, 0])

    def test_fencing(self):
        fenced, guards = self.play("course/3-fencing.md")
        self.assertEqual(self.violated(fenced, "mutual_exclusion"), [20, 20, 20])
        self.assertEqual(self.violated(fenced, "data_integrity"), [20, 0, 0])
        self.assertEqual(self.violated(guards, "data_integrity"), [20, 0, 20, 0])

    def test_clocks(self):
        back, forward, client = self.play("course/4-clocks.md")
        self.assertEqual(self.broken(back), {"progress"})
        self.assertAlmostEqual(back["grants"][1]["granted_s"], 1 + 10 + 40, delta=0.3)
        self.assertEqual(self.broken(forward), {"mutual_exclusion", "data_integrity"})
        self.assertEqual(self.violated(client, "mutual_exclusion"), [20, 0])
        for scenario in "ntp-rollback", "clock-jump":
            for protocol in "zookeeper", "etcd":
                self.assertEqual(self.broken(self.json("run", scenario, "--protocol", protocol)), set())

    def test_leaders(self):
        crash, freeze, partition = self.play("course/5-leaders.md")
        self.assertEqual((self.broken(crash), crash["metrics"]["elections"]), (set(), 1))
        self.assertEqual(self.broken(freeze), {"mutual_exclusion", "data_integrity"})
        redlock, zookeeper, etcd = self.violated(partition, "mutual_exclusion")
        self.assertEqual((redlock, zookeeper), (0, 0))
        self.assertTrue(0 < etcd < 20)

    def test_queues(self):
        herd, queue, polling = self.play("course/6-queues.md")
        self.assertEqual([run["metrics"]["wake_ups"] for run in (herd, queue)], [28, 7])
        self.assertEqual(self.json("run", "zookeeper-herd")["metrics"]["wake_ups"], 435)
        self.assertGreater(herd["metrics"]["overtakes"], queue["metrics"]["overtakes"])
        redlock, etcd = (row["metrics"] for row in polling["rows"])
        self.assertTrue(7 < redlock["requests_per_acquire"] / etcd["requests_per_acquire"] < 14)
        self.assertGreater(redlock["overtakes"], 3 * etcd["overtakes"])
        columns = self.printed.splitlines()[0].split(",")
        self.assertLessEqual({"requests_per_acquire", "overtakes"}, set(columns))

    def test_do_you_need_a_lock(self):
        page = "course/7-do-you-need-a-lock.md"
        locks, *cures, power_loss = (comparison["rows"] for comparison in self.play(page))
        cures = [row for rows in cures for row in rows]
        for row in locks + cures:
            self.assertEqual((row["metrics"]["due_jobs"], row["metrics"]["missed_jobs"]), (35, 0))
        self.assertEqual({row["properties"]["data_integrity"]["unsettled"] for row in cures}, {0})
        figures = [(row, row["properties"]["mutual_exclusion"]["violated"], row["metrics"]["duplicate_jobs"])
                   for row in locks]
        figures += [(row, row["metrics"]["duplicate_jobs"], row["metrics"]["refused_writes"] / 5)
                    for row in cures]
        shown = re.findall(r"^\| .*`(\w+)`.* \| (\d+) \| ([\d.]+) \| (\d+) s \|$",
                           (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE)
        self.assertEqual([(name, *map(float, numbers)) for name, *numbers in shown],
                         [(row["protocol"], *counts, round(row["metrics"]["longest_stall_s"]))
                          for row, *counts in figures])
        self.assertEqual([(row["properties"]["progress"]["violated"], row["metrics"]["duplicate_jobs"],
                           row["metrics"]["accepted_writes"]) for row in power_loss],
                         [(0, 0, 35), (5, 0, 5), (0, 0, 35)])

    def test_the_guides_show_what_the_program_prints(self):
        shutil.copytree(ROOT / "examples" / "review", self.folder, dirs_exist_ok=True)
        for name in "teach", "reproduce", "sweep", "review":
            with self.subTest(name):
                self.follow(DOCS / "guides" / f"{name}.md")

    def test_the_page_on_risk_shows_what_the_program_prints(self):
        self.follow(DOCS / "risk.md")

    def test_the_manual_writes_three_kinds_of_page(self):
        self.play("pages.md")
        for name, kind in ("run", "run"), ("compare", "comparison"), ("sweep", "sweep"):
            self.assertIn(f'"kind":"{kind}"', self.read(f"{name}.html"))

    def test_every_picture_is_one_that_the_script_draws(self):
        environment = {**os.environ, "LOCKSIM": LOCKSIM}
        subprocess.run([DOCS / "images" / "make", self.folder], env=environment, check=True)
        lessons = "".join(page.read_text(encoding="utf-8") for page in (DOCS / "course").glob("*.md"))
        shown = set(re.findall(r"\(\.\./images/(.*?)\)", lessons))
        self.assertEqual({picture.name for picture in self.folder.iterdir()}, shown)
        for name in shown:
            self.assertTrue((DOCS / "images" / name).is_file(), name)
