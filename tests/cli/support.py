"""What the end-to-end tests share. The environment variable LOCKSIM names the program."""
import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOCKSIM = os.path.abspath(os.environ.get("LOCKSIM", ROOT / "build" / "locksim"))


class CommandTest(unittest.TestCase):
    """Each test runs the program in an empty folder of its own, `self.folder`."""

    maxDiff = None
    program = LOCKSIM

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def locksim(self, *arguments, status=0, **options):
        """Runs it, checks the exit status, and returns the finished process. Options go to subprocess.run."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder, "timeout": 300,
                   **options}
        words = [LOCKSIM, *map(str, arguments)]
        done = subprocess.run(words, encoding="utf-8", **options)
        self.assertEqual(done.returncode, status, f"{shlex.join(words)}\n{done.stdout}{done.stderr}")
        return done

    def json(self, *arguments, **options):
        return json.loads(self.locksim(*arguments, "--json", **options).stdout)

    def refused(self, *arguments, saying=(), **options):
        """Checks for exit status 2, no result, and a message with each phrase. Returns the message."""
        done = self.locksim(*arguments, status=2, **options)
        self.assertFalse(done.stdout)
        for phrase in [saying] if isinstance(saying, str) else saying:
            self.assertIn(phrase, done.stderr)
        return done.stderr

    def write(self, name, content):
        """Writes text or bytes to a file in the test's folder, and returns its name."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")
