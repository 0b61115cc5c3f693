"""Completion, in real shells, and the man page, as groff renders it."""
import os
import pty
import re
import select
import subprocess

from support import LOCKSIM, CommandTest

# What is typed before a tab, and the words that the line then has.
TABS = {
    "expla": "explain",
    "run gc-pa": "run gc-pause",
    "run my-d": "run my-design.toml",
    "run a --proto": "run a --protocol",
    "run a --protocol zoo": "run a --protocol zookeeper",
    "run a --protocol=zoo": "run a --protocol=zookeeper",
    "compare a --protocol etcd,zoo": "compare a --protocol etcd,zookeeper",
    "run a --set zookeeper.loss_": "run a --set zookeeper.loss_on=",
    "run a --set zookeeper.loss_on=su": "run a --set zookeeper.loss_on=suspended",
    "run a --set clients.2.on_lo": "run a --set clients.2.on_loss=",
    "run a --trace my-d": "run a --trace my-design.toml",
    "run a --seed my-d": "run a --seed my-d",
}


class Completion(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("my-design.toml", "")
        (self.folder / "bin").mkdir()
        (self.folder / "bin" / "locksim").symlink_to(LOCKSIM)
        self.environment = {"PATH": f"{self.folder / 'bin'}:{os.defpath}", "HOME": str(self.folder),
                            "TERM": "vt100", "INPUTRC": os.devnull}

    def offers(self, *words):
        return self.locksim("--complete", *words).stdout.splitlines()[1:]

    def in_terminal(self, shell, setup, lines):
        """Types each line and a tab, then an X, and has the shell print the line instead of running it."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)

        def answer(keys):
            os.write(ours, keys.encode())
            seen = ""
            while not (found := re.search(r"<<(.*)>>\r", seen)):
                self.assertTrue(select.select([ours], [], [], 120)[0], seen)
                seen += os.read(ours, 4096).decode(errors="replace")
            return found[1]

        with subprocess.Popen(["setsid", "--ctty", *shell], stdin=theirs, stdout=theirs, stderr=theirs,
                              cwd=self.folder, env=self.environment) as process:
            os.close(theirs)
            try:
                answer(setup + '; say() { echo "<""<${*:2}>"">"; }; say\n')
                return {line: answer(f"locksim {line}\tX\x01say \n") for line in lines}
            finally:
                process.kill()

    def check_tabs(self, shell, setup):
        # A finished word is followed by a space.
        wanted = {typed: line + ("X" if line.endswith("=") or line == typed else " X")
                  for typed, line in TABS.items()}
        self.assertEqual(self.in_terminal(shell, setup, TABS), wanted)

    def test_bash(self):
        self.check_tabs(["bash", "--norc"], "source <(locksim --completion bash)")

    def test_zsh(self):
        self.write("functions/_locksim", self.locksim("--completion", "zsh").stdout)
        start = "bindkey -e; autoload compinit; "
        self.check_tabs(["zsh", "-f"], start + "fpath=(~/functions $fpath); compinit -uD")
        self.check_tabs(["zsh", "-f"], start + "compinit -uD; source <(locksim --completion zsh)")

    def test_fish(self):
        script = "locksim --completion fish | source; for line in $argv; complete -C $line | cut -f 1; end"
        lines = {typed: line for typed, line in TABS.items() if line != typed}
        printed = subprocess.check_output(["fish", "--no-config", "-c", script,
                                           *(f"locksim {typed}" for typed in lines)],
                                          cwd=self.folder, env=self.environment, text=True)
        self.assertEqual(printed.split(), [line.split()[-1] for line in lines.values()])

    def test_it_offers_what_the_program_declares(self):
        commands = re.findall(r"^  (\w+)  ", self.locksim("--help").stdout, re.MULTILINE)
        self.assertEqual(self.offers(""), sorted(commands))
        for command in commands:
            flags = re.findall(r"^  (--[a-z-]+)", self.locksim(command, "--help").stdout, re.MULTILINE)
            self.assertEqual(self.offers(command, "--"), sorted([*flags, "--help"]))
        self.assertLessEqual({entry["name"] for entry in self.json("list")}, set(self.offers("run", "")))

        def keys(start):
            return [key for offer in self.offers("run", "--set", start)
                    for key in (keys(offer) if offer.endswith(".") else [offer])]
        self.assertEqual(sorted(keys("")),
                         sorted(entry["key"].replace(".N.", ".1.") + "=" for entry in self.json("settings")))

    def test_it_knows_where_it_is_in_the_line(self):
        self.assertEqual(self.offers("run", "--seed", "3", "gc-pa"), ["gc-pause"])
        self.assertEqual(self.offers("run", "baseline", "gc-pa"), [])
        self.assertEqual(self.offers("check", "baseline", "gc-pa"), ["gc-pause"])
        self.assertEqual(self.offers("hunt", "--property", "mu"), ["mutual_exclusion"])
        self.assertEqual(self.offers("sweep", "--vary", "clients.1.renew=true,f"),
                         ["clients.1.renew=true,false"])
        self.assertEqual(self.offers("help", "expl"), ["explain"])
        self.assertEqual(self.offers("--completion", "z"), ["zsh"])
        for line in "rnu ", "run --set no.such=x", "run --set clients.x.", "run --=":
            self.assertEqual(self.offers(*line.split(" ")), [])
        self.refused("--completion", "csh", saying="bash, zsh or fish")


class ManPage(CommandTest):
    def test_it_renders_without_a_warning_and_says_all_that_help_does(self):
        page = self.folder / self.write("locksim.1", self.locksim("--man").stdout)
        done = subprocess.run(["groff", "-k", "-man", "-ww", "-Tutf8", "-P-cbou", page], capture_output=True,
                              encoding="utf-8", check=True)
        self.assertEqual(done.stderr, "")
        rendered = "".join(done.stdout.split())
        self.assertIn("".join(self.locksim("--version").stdout.split()), rendered)
        commands = re.findall(r"^  (\w+)  ", self.locksim("--help").stdout, re.MULTILINE)
        self.assertIn("import", commands)
        for command in commands:
            for line in self.locksim(command, "--help").stdout.replace("Usage:", "").splitlines():
                self.assertTrue("".join(line.replace("`", "").split()) in rendered, line)
