"""Holds the source to the rules of docs/design.md that a compiler cannot."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["sim", "values", "protocols", "scenarios", "analysis", "importers", "cli"]


def below(layer):
    return LAYERS[:LAYERS.index(layer)]


def above(layer):
    return LAYERS[LAYERS.index(layer) + 1:]


def matches(layers, pattern):
    found = []
    for layer in layers:
        sources = sorted((ROOT / layer).rglob("*.[ch]pp"))
        assert sources, layer
        for path in sources:
            for line in path.read_text(encoding="utf-8").splitlines():
                if re.search(pattern, line.split("//")[0]):
                    found.append(f"{path.relative_to(ROOT)}: {line.strip()}")
    return found


class Rules(unittest.TestCase):
    def test_every_library_is_a_layer(self):
        built = re.findall(r"^locksim_layer\((\w+)", (ROOT / "CMakeLists.txt").read_text(), re.MULTILINE)
        self.assertEqual(built, LAYERS)

    def test_includes_point_down(self):
        for layer in LAYERS[:-1]:
            self.assertEqual(matches([layer], rf'#include "({"|".join(above(layer))})/'), [])

    def test_the_source_uses_no_forwarding_header(self):
        included = {re.search(r'"(.*)"', line)[1] for line in matches(LAYERS, '#include "')}
        self.assertEqual([path for path in included if not (ROOT / path).exists()], [])

    def test_no_folder_is_crowded(self):
        for layer in above("protocols"):
            for folder in {path.parent for path in (ROOT / layer).rglob("*.cpp")}:
                self.assertLessEqual(len({path.stem for path in folder.glob("*.[ch]pp")}), 17, folder)

    def test_nothing_above_the_protocols_knows_one_of_them(self):
        self.assertEqual(matches(above("protocols"), r'#include "protocols/\w+/'), [])

    def test_the_analysis_goes_by_what_a_service_declares(self):
        names = {folder.name for folder in (ROOT / "protocols").iterdir() if folder.is_dir()}
        names -= {"none", "queue"}  # These are plain words as well.
        sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "protocols").rglob("*.cpp"))
        keys = set(re.findall(r'Setting \w+\{\s*"\w+\.(\w+)"', sources))
        self.assertLessEqual({"etcd", "zab", "persistence", "sync_before_list"}, names | keys)
        # A key of one word, such as "token", may be a JSON field as well.
        keys = {key for key in keys if "_" in key} | {"persistence", "extend"}
        self.assertEqual(matches(["analysis"], rf'(?i)\b({"|".join(names | keys)})\b'), [])
        self.assertEqual(matches(["analysis"], r'"(session|znode|queue)"|protocol(->|\.)name *[!=]= *"'), [])
        self.assertEqual(matches(above("protocols"), r"Structure::|enum .*Structure"), [])

    def test_a_protocol_cannot_see_true_time(self):
        self.assertEqual(matches(["protocols"], r"TrueTime|sim/world\.hpp|sim/record\.hpp"), [])

    def test_nothing_that_differs_between_machines_reaches_a_run(self):
        banned = (r"std::(random_device|shuffle|\w+_distribution|exp|log|pow|hash)\b"
                  r"|::(system|steady)_clock::|thread_local|std::unordered_")
        self.assertEqual(matches(below("analysis"), banned), [])

    def test_only_the_command_line_touches_files(self):
        self.assertEqual(matches(below("cli"), r"#include <(fstream|iostream|filesystem|unistd\.h)>"), [])
