"""Writes a copy of one source file with a planted bug's edits: patch.py BUG.toml FILE OUTPUT."""

import sys
import tomllib
from pathlib import Path


def main(bug: str, file: str, output: str) -> None:
    if not file.endswith(".cpp"):
        sys.exit(f"{bug}: {file} is not a .cpp file, and only those are compiled again")
    text = Path(file).read_text(encoding="utf-8")
    for edit in tomllib.loads(Path(bug).read_text(encoding="utf-8"))["edits"]:
        if edit["file"] != file:
            continue
        count = text.count(edit["old"])
        if count != 1:
            sys.exit(f"{bug}: this text must stand once in {file}, but stands {count} times:\n{edit['old']}")
        text = text.replace(edit["old"], edit["new"])
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
