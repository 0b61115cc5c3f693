"""What all commands share: help, flags, output files and limits."""
import os
import pty
import re
import resource
import signal
import stat
import subprocess
import time

from support import CommandTest

QUICK = ["run", "gc-pause", "--protocol", "none"]
# Only a check made before the work can end this in time.
ENDLESS = ["run", "baseline", "--set", "duration=365d", "--max-events", "1e15"]


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def has_grown(path):
    try:
        return path.stat().st_size > 1
    except FileNotFoundError:
        return False


class Help(CommandTest):
    def test_version_names_the_release_and_the_model(self):
        model = self.json(*QUICK)["model"]
        self.assertRegex(self.locksim("--version").stdout, rf"^locksim \d+\.\d+\.\d+ \(model {model}\)\n$")

    def test_every_command_has_an_example_that_uses_its_own_flags(self):
        commands = re.findall(r"^  (\w+)  ", self.locksim("--help").stdout, re.MULTILINE)
        self.assertIn("run", commands)
        for command in commands:
            flags, example = self.locksim(command, "--help").stdout.split("Example:")
            lines = [line for line in example.splitlines() if f"locksim {command}" in line]
            self.assertTrue(lines, command)
            for flag in re.findall(r"--[a-z-]+", " ".join(lines)):
                self.assertIn(f"  {flag} ", flags)

    def test_slips_are_named(self):
        self.refused("rnu", saying="did you mean run?")
        self.refused("run", saying="SCENARIO is missing")
        self.refused("run", "gc-puase", saying="did you mean gc-pause?")
        self.refused("run", "gone/f.toml", saying="cannot read gone/f.toml: No such file")
        self.refused(*QUICK, "--sede", "3", saying="did you mean --seed?")
        self.refused(*QUICK, "baseline", saying='unexpected argument "baseline"')
        self.refused(*QUICK, "--seed", "1", "--seed", "2", saying="--seed is given twice")
        self.refused(*QUICK, "--trace", "--json", saying="--trace needs a value")
        self.refused(*QUICK, "--set", "lock.ttl", saying="KEY=VALUE")
        self.refused("run", "gc-pause", "--protocol", "etcd,redlock", saying="takes one protocol")
        for seed in ["-1", "1.5", 2**53, 2**64]:
            self.refused(*QUICK, "--seed", seed, saying="--seed: ")

    def test_messages_cannot_steer_the_terminal(self):
        self.assertNotIn("\x1b", self.refused("run", "\x1b[2J"))

    def test_colour_only_on_a_terminal(self):
        def on_terminal(**variables):
            ours, theirs = pty.openpty()
            environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
            self.locksim("settings", "lock.ttl", stdout=theirs, env=environment)
            text = os.read(ours, 4096)
            os.close(ours)
            os.close(theirs)
            return text

        self.assertIn(b"\x1b[", on_terminal())
        self.assertNotIn(b"\x1b[", on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b[", self.locksim("settings", "lock.ttl").stdout)

    def test_long_work_shows_the_time_left_before_any_run_ends(self):
        advise = ["advise", *ENDLESS[1:], "--require", "progress<1%", "--vary", "lock.ttl=5s", "--jobs", "1"]
        for command, count in [(ENDLESS, rb"\d+%"), (advise, rb"0 of 300 runs")]:
            ours, theirs = pty.openpty()
            with subprocess.Popen([self.program, *command], stderr=theirs, cwd=self.folder,
                                  env={**os.environ, "TERM": "xterm"}) as process:
                os.close(theirs)
                try:
                    self.assertRegex(os.read(ours, 4096), count + rb", .* left")
                finally:
                    process.kill()
            os.close(ours)


class Outputs(CommandTest):
    def test_an_unwritable_path_is_refused_before_the_work(self):
        self.write("plain", "")
        self.refused(*ENDLESS, "--save", "gone/f.toml", saying="cannot write gone/f.toml: No such file")
        self.refused(*ENDLESS, "--save", "plain/f.toml", saying="Not a directory")
        self.refused(*ENDLESS, "--save", ".", saying="Is a directory")
        self.refused(*ENDLESS, "--save", "", saying="empty")
        self.refused(*ENDLESS, "--save", "f.toml", saying="too large",
                     preexec_fn=limit(resource.RLIMIT_FSIZE, 0))
        self.assertEqual(os.listdir(self.folder), ["plain"])

    def test_a_write_that_fails_midway_leaves_the_earlier_file(self):
        self.write("t.jsonl", "earlier")
        self.refused(*QUICK, "--trace", "t.jsonl", saying="cannot write t.jsonl",
                     preexec_fn=limit(resource.RLIMIT_FSIZE, 100))
        self.refused(*QUICK, "--trace", "t.jsonl", "--max-events", 3, saying="--max-events")
        self.assertEqual(self.read("t.jsonl"), "earlier")
        self.assertEqual(os.listdir(self.folder), ["t.jsonl"])

    def test_standard_output_on_a_full_disk(self):
        with open("/dev/full", "w") as full:
            self.refused(*QUICK, stdout=full, saying="standard output: No space left")

    def test_a_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.refused(*ENDLESS, "--trace", "-", stdout=writer, saying="standard output: Broken pipe")
        os.close(writer)

    def test_a_named_pipe_is_written_in_place(self):
        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.locksim(*QUICK, "--save", "pipe")
        self.assertIn(b"[saved]", os.read(reader, 1 << 16))
        os.close(reader)
        self.assertTrue((self.folder / "pipe").is_fifo())

    def test_a_link_and_its_targets_mode_survive(self):
        (self.folder / self.write("real/f.toml", "earlier")).chmod(0o600)
        (self.folder / "link").symlink_to("real/f.toml")
        self.locksim(*QUICK, "--save", "link")
        self.assertIn("[saved]", self.read("real/f.toml"))
        self.assertEqual(stat.S_IMODE((self.folder / "link").stat().st_mode), 0o600)

    def test_a_file_on_standard_output_has_it_alone(self):
        self.locksim(*QUICK, "--save", "f.toml")
        self.assertEqual(self.locksim(*QUICK, "--save", "-").stdout, self.read("f.toml"))
        with open(self.folder / self.write("log", "earlier\n"), "a") as log:
            self.locksim(*QUICK, "--save", "log", stdout=log)
        self.assertEqual(self.read("log"), "earlier\n" + self.read("f.toml"))

    def test_outputs_overwrite_neither_each_other_nor_the_scenario(self):
        self.write("f.toml", "[[clients]]")
        self.refused("run", "f.toml", "--trace", "./f.toml", saying="SCENARIO and --trace both use")
        self.refused(*QUICK, "--trace", "x", "--save", "./x", saying="--trace and --save both use")
        self.refused(*QUICK, "--json", "--save", "-", saying="both use standard output")
        self.assertEqual(self.read("f.toml"), "[[clients]]")

    def test_outputs_do_not_overwrite_measurements(self):
        self.write("gc.csv", "1s\n")
        self.write("away/f.toml", '[[clients]]\nhold = "samples(../gc.csv)"')
        for words in [["run", "away/f.toml", "--save"],
                      ["sweep", "gc-pause", "--set", "faults.1.for=samples(gc.csv)", "--csv"],
                      ["sweep", "gc-pause", "--vary", "faults.1.for=samples(./gc.csv),2s", "--checkpoint"]]:
            self.refused(*words, "gc.csv", saying=f"give {words[-1]} a file of its own")
        self.assertEqual(self.read("gc.csv"), "1s\n")

    def test_an_interrupt_leaves_nothing_behind(self):
        for number in signal.SIGINT, signal.SIGTERM:
            with subprocess.Popen([self.program, *ENDLESS, "--trace", "t"], cwd=self.folder,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as running:
                while running.poll() is None and not any(map(has_grown, self.folder.iterdir())):
                    time.sleep(0.01)
                running.send_signal(number)
            self.assertEqual((running.returncode, list(self.folder.iterdir())), (-number, []))

    def test_the_printed_command_reproduces_the_run_in_a_shell(self):
        name = self.write("评审 it's/$(touch x).toml", "[[clients]]\ncount = 2")
        first = self.json("run", name, "--seed", 5, "--set", "clients.1.hold=exp(2s)",
                          "--set", "title=a\n'b'")
        again = subprocess.run(["bash", "-c", first["reproduce"] + " --json"], cwd=self.folder,
                               capture_output=True, encoding="utf-8", check=True)
        self.assertIn(first["digest"], again.stdout)
        self.assertFalse((self.folder / "x").exists())


class Limits(CommandTest):
    def setUp(self):
        super().setUp()
        # A sanitizer reserves terabytes of addresses, so its builds run without the cap.
        self.cap = limit(resource.RLIMIT_AS, 1 << 30)
        if subprocess.run([self.program, "--version"], preexec_fn=self.cap, capture_output=True).stderr:
            self.cap = None

    def exceeds(self, *arguments, saying):
        self.refused(*arguments, saying=saying, preexec_fn=self.cap)

    def test_the_size_of_a_file(self):
        with open(self.folder / "huge", "wb") as huge:
            huge.truncate(1 << 32)
        self.exceeds("run", "huge", saying="limit of 16 MiB")
        self.exceeds(*QUICK, "--set", "clients.1.hold=samples(huge)", saying="limit of 16 MiB")

    def test_the_number_of_samples(self):
        self.write("many", "1\n" * 8_000_000)
        self.exceeds(*QUICK, "--set", "clients.1.hold=samples(many, ms)", saying="limit of 500000")

    def test_the_nodes_and_the_time(self):
        self.exceeds("run", "baseline", "--set", "cluster.servers=1e9", saying="cluster.servers")
        self.exceeds("run", "baseline", "--set", "clients.1.count=1e9", saying="clients.1.count")
        self.exceeds("run", self.write("f.toml", "[[clients]]\ncount = 20000\n" * 1000), saying="clients")
        self.exceeds("run", "baseline", "--set", "duration=1000000d", saying="limit of 365d")

    def test_the_events(self):
        self.exceeds("run", "baseline", "--max-events", 100, saying="--max-events")
        instant = ["--set", "network.latency=0", "--set", "clients.1.hold=0", "--set", "clients.1.think=0"]
        self.exceeds("run", "baseline", "--protocol", "none", *instant, saying="instant")

    def test_the_rows_of_a_sweep(self):
        self.exceeds("sweep", "baseline", "--vary", "lock.ttl=1ms..365d:1ms", saying="rows")
