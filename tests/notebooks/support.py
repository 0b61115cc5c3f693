import os
import subprocess
import sys
from pathlib import Path

NOTEBOOKS = Path(__file__).resolve().parents[2] / "notebooks"
PROGRAM = os.environ["LOCKSIM"] = os.path.abspath(os.environ["LOCKSIM"])

sys.path.insert(0, str(NOTEBOOKS))
import locksim  # noqa: E402

__all__ = ["NOTEBOOKS", "PROGRAM", "command", "locksim"]


def command(*words):
    return subprocess.run([PROGRAM, *map(str, words)], check=True, capture_output=True).stdout
