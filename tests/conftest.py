import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from sightjudge.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the processes that tests send it to.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """Keeps every test away from the user's cache and gateway, and from other tests' caches."""
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("SIGHTJUDGE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of human-rated data, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SIGHTJUDGE_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs the human-rated data: set SIGHTJUDGE_TEST_DATA to its folder")
    return folder


@pytest.fixture
def cli():
    """Runs the command line in this process. The result has exit_code, stdout and stderr."""

    def run(*arguments):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)

    return run
