"""`locksim playground` puts a scenario into a built page. tests/playground/ opens the real one."""
import json
import re
import shutil
import subprocess

from support import LOCKSIM, CommandTest

PAGE = '<p>before</p><script id="opening" type="application/json">"old"</script><script>after</script>'


class Playground(CommandTest):
    def test_it_opens_on_the_scenario_whose_text_stays_text(self):
        self.locksim("playground", "gc-pause", "--protocol", "etcd", "--set", "title=</script><!-- 锁",
                     "--from", self.write("built.html", PAGE), "--html", "out.html")
        opening = re.search(r'json">(.*?)</script>', self.read("out.html"))[1]
        self.assertEqual(self.read("out.html").replace(opening, '"old"'), PAGE)
        scenario = self.json("show", self.write("opening.toml", json.loads(opening)))
        self.assertEqual((scenario["title"], scenario["protocol"]), ("</script><!-- 锁", "etcd"))

    def test_it_refuses_what_the_page_could_not_play(self):
        words = ["--from", self.write("built.html", PAGE), "--html", "out.html"]
        self.refused("playground", "gc-pause", "--set", "faults.1.target=nobody", *words, saying="nobody")
        self.refused("playground", "--set", "lock.ttl=5s", *words, saying="SCENARIO")
        self.refused("playground", "--from", self.write("other.html", "<p>"), "--html", "out.html",
                     saying="not a playground")
        self.assertFalse((self.folder / "out.html").exists())

    def test_it_finds_the_page_where_it_is_installed_or_says_how_to_build_it(self):
        (self.folder / "bin").mkdir()
        command = [shutil.copy(LOCKSIM, self.folder / "bin"), "playground", "--html", "-"]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("./dev playground", done.stderr)
        self.write("share/locksim/playground.html", PAGE)
        self.assertEqual(subprocess.check_output(command, text=True), PAGE)
