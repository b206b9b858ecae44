import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from foreign import build_foreign_fmu
from hypothesis import HealthCheck, settings

import contactor_hil

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

TESTS = Path(__file__).parent


def pytest_configure(config):
    # Kept between test runs, and apart from the user's own cache.
    os.environ.setdefault("CHIL_CACHE", str(config.rootpath / ".pytest_cache" / "chil"))


@pytest.fixture(autouse=True)
def _work_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tool():
    """The path of a big outside program. Skips where it is absent, but never in CI."""

    def find(*names):
        for name in names:
            if path := shutil.which(name):
                return path
        if os.environ.get("CHIL_FORBID_SKIPS"):
            pytest.fail(f"{names[0]} is not installed")
        return pytest.skip(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="session")
def built_in_fmus(tmp_path_factory):
    return {file.stem: file for file in contactor_hil.build(out=tmp_path_factory.mktemp("fmu"))}


@pytest.fixture(scope="session")
def foreign_fmu(tmp_path_factory):
    return build_foreign_fmu(tmp_path_factory.mktemp("foreign"))


@pytest.fixture
def write():
    def write_file(name, text):
        Path(name).write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        return name

    return write_file


@pytest.fixture
def scenario(write):
    """Writes scenario.yaml. `@Name` stands for that class in blocks.py."""

    def write_scenario(text):
        body = textwrap.dedent(text).lstrip("\n").replace("@", f"{TESTS / 'blocks.py'}:")
        return write("scenario.yaml", "format: 1\n" + body)

    return write_scenario


@pytest.fixture(scope="session")
def chil_command():
    return [sys.executable, "-c", "from contactor_hil.orchestrator.cli.app import main; main()"]


@pytest.fixture
def chil(chil_command):
    def run_command(*arguments, **environment):
        done = subprocess.run(
            [*chil_command, *map(str, arguments)],
            capture_output=True,
            text=True,
            env={**os.environ, **environment},
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run_command
