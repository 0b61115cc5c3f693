"""Holds the manual's links, and the source paths that it names, to what exists."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FOLDERS = ("sim values protocols scenarios analysis importers cli page playground challenges cmake docs "
           "examples notebooks tests").split()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Docs(unittest.TestCase):
    def test_every_relative_link_leads_somewhere(self):
        links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!\w+:)(.*?)\)", prose(page))]
        self.assertGreater(len(links), len(PAGES))
        broken = []
        for page, link in links:
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
        self.assertEqual(broken, [])

    def test_every_source_path_exists(self):
        # A part in capitals, such as NAME, is a placeholder.
        pattern = rf"`((?:{'|'.join(FOLDERS)})/[a-z0-9_./-]*)`"
        paths = {ROOT / path for page in PAGES for path in re.findall(pattern, prose(page))}
        self.assertIn(ROOT / "analysis/run.hpp", paths)
        self.assertEqual([path for path in paths if not path.exists()], [])

    def test_the_public_headers_are_named(self):
        table = (ROOT / "cmake/released-names.txt").read_text(encoding="utf-8")
        public = set(re.findall(r"^public (\S+)", table, re.MULTILINE))
        named = set(re.findall(r"`(\S+\.hpp)`", prose(ROOT / "docs/embedding.md")))
        self.assertEqual(named, public)
