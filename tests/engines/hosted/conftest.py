import os

import pytest


@pytest.fixture(autouse=True)
def no_keys_or_proxies(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_PROXY")):
            monkeypatch.delenv(name)
