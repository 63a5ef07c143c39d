"""A second workspace imports Sluice with the lines in docs/installing.md, and has only Bazel.

It takes the last commit, and builds the engine once for each way in.
"""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.dev.workspace import ROOT, output_of

MANUAL = (ROOT / "docs/installing.md").read_text()
DISK_CACHE = Path(os.environ["SLUICE_CACHE"], "bazel-disk-cache")


def documented(name):
    """The block of code whose first line names that file."""
    (text,) = re.findall(rf"```\w*\n# {re.escape(name)}\n(.*?)```", MANUAL, re.DOTALL)
    commit = output_of("git", "rev-parse", "HEAD").strip()
    return text.replace("URL", ROOT.as_uri()).replace("COMMIT", commit)


class ImportCheck(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.workspace = self.folder / "consumer"
        shutil.copytree(ROOT / "tools/examples/library", self.workspace / "programs")
        (self.workspace / "BUILD").write_text(
            'cc_library(name = "prying", deps = ["@sluice//graph_engine:model"])\n'
        )
        (self.workspace / ".bazelrc").write_text(documented(".bazelrc"))
        self.environment = os.environ | {
            "PATH": self.path_without_micromamba(),
            "SLUICE_MICROMAMBA_RELEASES": self.mirror_of_micromamba(),
        }
        self.addCleanup(self.bazel, "clean", "--expunge")

    def path_without_micromamba(self):
        (tools := self.folder / "bin").mkdir()
        for program in [*Path("/usr/bin").iterdir(), *Path("/bin").iterdir()]:
            if program.name != "micromamba" and not (tools / program.name).is_symlink():
                (tools / program.name).symlink_to(program)
        return str(tools)

    def mirror_of_micromamba(self):
        installer = "third_party/conda/install.sh"
        (release,) = re.findall("MICROMAMBA_RELEASE=(.*)", (ROOT / installer).read_text())
        program = Path(output_of(installer, "--micromamba").strip()).read_bytes()
        (mirror := self.folder / "mirror" / release).mkdir(parents=True)
        (mirror / "micromamba-linux-64").write_bytes(program)
        (mirror / "micromamba-linux-64.sha256").write_text(hashlib.sha256(program).hexdigest())
        return mirror.parent.as_uri()

    def bazel(self, *arguments):
        return subprocess.run(
            [ROOT / "tools/bazel", f"--output_base={self.folder}/output", *arguments],
            cwd=self.workspace,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )

    def check(self, *flags):
        flags = (
            *flags,
            f"--disk_cache={DISK_CACHE}",
            f"--repo_env=SLUICE_CACHE={self.folder}/cache",
        )
        tested = self.bazel("test", *flags, "--test_output=errors", "//programs:all")
        self.assertEqual(tested.returncode, 0, tested.stdout[-5000:])
        self.assertTrue(list(self.folder.glob("cache/micromamba-*/micromamba")))
        prying = self.bazel("build", *flags, "//:prying")
        self.assertNotEqual(prying.returncode, 0)
        self.assertIn("is not visible from", prying.stdout)

    def test_git_repository(self):
        offline = 'load("@sluice//third_party:offline_stubs.bzl", "sluice_offline_stubs")\n'
        text = documented("WORKSPACE") + offline + "sluice_offline_stubs()\n"
        (self.workspace / "WORKSPACE").write_text(text)
        self.check("--noenable_bzlmod")

    def test_bzlmod(self):
        (self.workspace / "MODULE.bazel").write_text(documented("MODULE.bazel"))
        # In place of the registry.
        stubs = (ROOT / "third_party/stubs").glob("*/MODULE.bazel")
        overrides = [f"--override_module={stub.parent.name}={stub.parent}" for stub in stubs]
        self.check("--noenable_workspace", "--lockfile_mode=off", *overrides)


if __name__ == "__main__":
    unittest.main()
