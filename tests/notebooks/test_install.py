import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import NOTEBOOKS


class Install(unittest.TestCase):
    def test_pip_installs_a_typed_package_that_works(self):
        with tempfile.TemporaryDirectory() as folder:
            # pip builds in the source folder.
            source = shutil.copytree(NOTEBOOKS, Path(folder, "source"))
            site = Path(folder, "site")
            subprocess.run([sys.executable, "-m", "pip", "--isolated", "install", "--quiet", "--no-index",
                            "--no-build-isolation", "--no-deps", "--disable-pip-version-check",
                            "--target", site, source], check=True, capture_output=True)
            shutil.rmtree(source)
            self.assertTrue((site / "locksim" / "py.typed").exists())
            script = "import locksim; print(locksim.run('baseline').mutual_exclusion[0])"
            printed = subprocess.check_output([sys.executable, "-c", script], cwd=site, text=True)
            self.assertEqual(printed, "held\n")
