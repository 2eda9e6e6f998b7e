"""The hub here is a folder behind a server on loopback, which the hub's own client talks to."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from sightjudge.engines.base import EngineSettings
from sightjudge.engines.embedded.files import locate
from sightjudge.engines.embedded.identity import model_identity
from sightjudge.records import InputError, RunStopped

COMMIT = "a" * 40
NEEDED = ["config.json", "model.safetensors", "processor_config.json", "tokenizer.json"]
FILES = [*NEEDED, "onnx/model.onnx", "pytorch_model.bin", "README.md"]


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        if "/own/model/" not in self.path:
            self.send(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        elif "/tree/" in self.path:
            file = {"type": "file", "size": 2, "oid": COMMIT}
            listed = [{**file, "path": name} for name in self.server.files]
            self.send(200, json.dumps(listed).encode(), {})
        elif self.path.endswith(self.server.refused):
            self.send(400, b"{}", {})
        else:
            tag = hashlib.sha256(self.path.encode()).hexdigest()
            self.send(200, b"{}", {"X-Repo-Commit": COMMIT, "ETag": tag})

    do_HEAD = do_GET

    def send(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    from huggingface_hub import constants

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.paths, server.refused = FILES, [], ()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        files = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        server.shutdown()


def identity(folder):
    return model_identity(EngineSettings(model=str(folder)))


def adapter(folder, base):
    folder.mkdir()
    config = {"base_model_name_or_path": str(base)}
    (folder / "adapter_config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder


def test_only_the_needed_files_are_downloaded_and_only_once(hub, capsys):
    (folder,) = locate("own/model")
    assert sorted(path.name for path in folder.iterdir()) == NEEDED
    assert "Downloading own/model" in capsys.readouterr().err
    hub.paths.clear()
    assert locate("own/model") == [folder]
    assert hub.paths == []


def test_a_download_that_broke_off_is_taken_up_again(hub):
    hub.refused = ".safetensors"
    with pytest.raises(RunStopped, match="could not be downloaded"):
        locate("own/model")
    hub.refused = ()
    assert (locate("own/model")[0] / "model.safetensors").is_file()


@pytest.mark.parametrize("name", ["own/typo", "gpt-4o", "./no/such/folder", "two words"])
def test_an_unknown_model_is_refused_with_the_kinds_of_name(name, hub):
    with pytest.raises(InputError, match="openai:MODEL") as caught:
        locate(name)
    assert name in str(caught.value)


def test_a_model_for_text_alone_is_refused_before_it_is_downloaded(hub):
    hub.files = ["config.json", "model.safetensors"]
    with pytest.raises(InputError, match="not an image-text-to-text model"):
        locate("own/model")
    assert not any("/resolve/" in path for path in hub.paths)


def test_an_adapter_whose_base_is_gone_or_itself_is_refused(tmp_path):
    with pytest.raises(InputError, match="needs its base model"):
        locate(str(adapter(tmp_path / "a", tmp_path / "gone")))
    with pytest.raises(InputError, match="names itself"):
        locate(str(adapter(tmp_path / "b", tmp_path / "b")))


def test_a_folders_identity_follows_its_weights_not_its_place_or_its_notes(tiny, tmp_path):
    copy = Path(shutil.copytree(tiny("smolvlm"), tmp_path / "copy"))
    adapted = adapter(tmp_path / "adapted", copy)
    (copy / "judge.json").write_text("{}", encoding="utf-8")
    before = identity(copy), identity(adapted)
    assert before[0] == identity(tiny("smolvlm"))
    (copy / "model.safetensors").write_bytes(b"retrained")
    assert identity(copy) != before[0]
    assert identity(adapted) != before[1]


def test_a_hub_model_is_known_by_its_name():
    assert identity("own/model") == "own/model"
