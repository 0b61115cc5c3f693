"""Runs notebooks headless, and saves them with their new outputs: refresh.py [NOTEBOOK...]."""

import os
import sys
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from locksim.command import anchored_program

HERE = Path(__file__).resolve().parent


def execute(path: Path) -> Any:
    """The notebook after a run in its own folder. Raises if a cell does."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, record_timing=False)
    client.execute(cwd=str(path.resolve().parent), env=os.environ | {"LOCKSIM": anchored_program()})
    return notebook


if __name__ == "__main__":
    for each in [Path(name) for name in sys.argv[1:]] or sorted(HERE.glob("*.ipynb")):
        nbformat.write(execute(each), each)
        print(each.name)
