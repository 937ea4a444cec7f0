import os
import subprocess
import sys

import pytest


class Site:
    """A folder of installed distributions that only the commands run through it can see."""

    def __init__(self, folder):
        self.folder = folder

    def install(self, *sources):
        options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", self.folder]
        self.python("-m", "pip", "install", *options, *sources)

    def python(self, *arguments, status=0):
        path = os.pathsep.join(filter(None, [str(self.folder), os.environ.get("PYTHONPATH")]))
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": path},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout


@pytest.fixture
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))
