"""A folder of pictures and tables, with a scripted judge on loopback, for tests of whole runs.

Each response says what it is worth, as in `answer 7 is worth 3`, so every verdict can be checked.
"""

import json
import re
import sys
from io import BytesIO

import PIL.Image
from click.testing import CliRunner

from sightjudge.cli.main import main
from support.chat_server import ChatServer

_WORTH = re.compile(r"is worth (\d)")


def fair(call):
    """Scores one response by its worth, picks the better of two, and ranks three or more."""
    worths = [int(worth) for worth in _WORTH.findall(call.text)]
    letters = sorted("ABCDEFGHIJ"[: len(worths)], key=lambda letter: -worths[ord(letter) - 65])
    if len(worths) == 1:
        verdict = worths[0]
    elif len(worths) == 2:
        verdict = "tie" if worths[0] == worths[1] else letters[0]
    else:
        verdict = " > ".join(letters)
    return f"Weighed with care. [RESULT] {verdict}"


def number(call):
    """Which row a call is about."""
    return int(re.search(r"answer (\d+)", call.text)[1])


def worth(row_number):
    return row_number % 5 + 1


def png(shade):
    file = BytesIO()
    PIL.Image.new("RGB", (32, 32), (shade % 256, shade // 256, 0)).save(file, "PNG")
    return file.getvalue()


class Desk:
    """Use it in `with`. The table is `self.table`, and the run folder `self.out`."""

    def __init__(self, folder):
        self.folder = folder
        self.table, self.out = folder / "answers.jsonl", folder / "run"
        self.server = ChatServer(fair)

    def __enter__(self):
        self.server.__enter__()
        self.judge = {"judge": "openai:scripted", "base_url": self.server.url}
        return self

    def __exit__(self, *exception):
        self.server.__exit__(*exception)

    def row(self, n, *, picture=None, **columns):
        """Row `n`, with a picture on disk."""
        picture = n if picture is None else picture
        image = self.folder / f"{picture}.png"
        if not image.exists():
            image.write_bytes(png(picture))
        row = {"id": f"r{n}", "image": image.name, "instruction": "Describe it."}
        return {**row, "response": f"answer {n} is worth {worth(n)}", **columns}

    def contest(self, n, *worths, **columns):
        """Row `n`, with a response for each of `worths`."""
        responses = [f"answer {n}.{place} is worth {each}" for place, each in enumerate(worths)]
        row = self.row(n, responses=responses, **columns)
        del row["response"]
        return row

    def write(self, rows):
        """Writes the table from rows, or from a number of them."""
        rows = [self.row(n) for n in range(rows)] if isinstance(rows, int) else rows
        self.table.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return rows

    def arguments(self, *flags, task="score"):
        judge = ["--judge", self.judge["judge"], "--base-url", self.server.url]
        return [str(word) for word in (task, self.table, "--out", self.out, *judge, *flags)]

    def command_line(self, *flags, task="score"):
        return [sys.executable, "-m", "sightjudge", *self.arguments(*flags, task=task)]

    def run(self, *flags, task="score"):
        """Runs without the cache. `calls` on the result lists the calls that it made."""
        before = len(self.server.calls)
        arguments = self.arguments("--no-cache", *flags, task=task)
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        result.calls = self.server.calls[before:]
        return result

    def export(self, *flags):
        result = CliRunner().invoke(main, ["export", str(self.out), *flags], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    def scores(self):
        return [row["score"] for row in self.export()]

    def files(self):
        """What the run folder holds, byte for byte."""
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}
