import json
import subprocess
import sys
import unittest

from support import NOTEBOOKS

import refresh  # Found on the path that `support` sets.

PATHS = sorted(NOTEBOOKS.glob("*.ipynb"))


def code_cells(notebook):
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell["outputs"]]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


class Notebooks(unittest.TestCase):
    def test_each_runs_headless_and_its_claims_hold(self):
        self.assertEqual(len(PATHS), 5)
        for path in PATHS:
            with self.subTest(path.name):
                fresh = refresh.execute(path)
                self.assertIn("assert ", code_cells(fresh)[-1]["source"])
                warnings = [each["text"] for each in outputs(fresh) if each.get("name") == "stderr"]
                self.assertEqual(warnings, [])
                self.assertGreater(pictures(fresh), 0)
                self.assertEqual(pictures(json.loads(path.read_bytes())), pictures(fresh))

    def test_their_code_passes_the_linter(self):
        for path in PATHS:
            with self.subTest(path.name):
                cells = code_cells(json.loads(path.read_bytes()))
                source = "".join("".join(cell["source"]) + "\n" for cell in cells)
                lint = subprocess.run([sys.executable, "-m", "flake8", "--max-line-length=110", "-"],
                                      input=source, capture_output=True, text=True)
                self.assertEqual((lint.returncode, lint.stdout), (0, ""))
