import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("HEDDLE_BUILD", Path(__file__).resolve().parents[2] / "build"))


class Heddle:
    """Runs the `heddle` command in the test's own folder."""

    build = BUILD

    def __init__(self, cache, vendors):
        hidden = ("DISPLAY", "WAYLAND_DISPLAY", "OCL_ICD_FILENAMES")
        self.environment = {name: value for name, value in os.environ.items() if name not in hidden}
        self.environment.update(HEDDLE_CACHE_DIR=str(cache), OCL_ICD_VENDORS=str(vendors))

    def run(self, *arguments, ranks=1, **environment):
        command = [BUILD / "bin/heddle", *map(str, arguments)]
        if ranks > 1:
            # This host alone: shared memory between the ranks, and loopback to the launcher.
            options = "--allow-run-as-root --oversubscribe --mca plm isolated --mca pml ob1 --mca btl self,vader"
            command = ["mpirun", *options.split(), "--mca", "oob_tcp_if_include", "lo", "-n", str(ranks), *command]
        environment = self.environment | environment
        return subprocess.run(command, env=environment, capture_output=True, errors="replace", timeout=300)

    def __call__(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def refuses(self, cause, *arguments, **options):
        """The command must fail with a message that names the cause, and leave every file as it was."""
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        done = self.run(*arguments, **options)
        assert 0 < done.returncode < 128, done.stderr
        assert cause in done.stderr
        assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture
def heddle(shared_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Heddle(shared_folder / "cache", shared_folder / "no-vendors")
