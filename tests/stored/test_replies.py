import shutil
from pathlib import Path

from support.benchmark import read_rows
from support.chat_server import ChatServer

STORED = Path(__file__).parent / "v1" / "replies"


def test_version_1_replies_are_not_asked_for_again(cli, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "replies")
    with ChatServer(lambda call: "Asked again.") as server:
        model = ("--model", "openai:m", "--base-url", server.url)
        assert cli("respond", folder / "questions.jsonl", *model, "--out", folder).exit_code == 0
    assert [row["response"] for row in read_rows(folder / "answers.jsonl")] == ["Green."]
