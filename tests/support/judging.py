"""Small cases, for the tests of protocols and judges."""

from sightjudge.records import Case, Rubric

RUBRIC = Rubric(name="true", criterion="Is it true?")


def make_case(task="score", *responses, **fields):
    usual = ("A kite.", "A hawk.", "A plane.")[: {"score": 1, "compare": 2, "rank": 3}[task]]
    fields = {"instruction": "Describe.", "rubric": RUBRIC, **fields}
    return Case(task=task, responses=responses or usual, **fields)
