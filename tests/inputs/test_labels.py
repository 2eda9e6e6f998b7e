import pytest

from sightjudge.inputs.labels import parse_human
from sightjudge.records import InputError


@pytest.mark.parametrize(
    ("task", "cell", "labels"),
    [
        ("score", 0, (0.0,)),
        ("score", "3,5", (3.5,)),
        ("score", " 4/5 ", (4.0,)),
        ("score", True, (1.0,)),
        ("score", "No", (0.0,)),
        ("score", [1, None, "2"], (1.0, 2.0)),
        ("score", "[1,2]", (1.0, 2.0)),
        ("score", "3, 5", (3.0, 5.0)),
        ("score", "3,5;4", (3.5, 4.0)),
        ("score", "3,5,4", (3.0, 5.0, 4.0)),
        ("score", "N/A", ()),
        ("score", float("nan"), ()),
        ("compare", "a", ("A",)),
        ("compare", "model_b", ("B",)),
        ("compare", "C", ("tie",)),
        ("compare", ["A", "Tie"], ("A", "tie")),
        ("compare", "", ()),
        ("rank", "b > c > a", ("BCA",)),
        ("rank", ["B", "C", "A"], ("BCA",)),
        ("rank", ["BCA", "ABC"], ("BCA", "ABC")),
    ],
)
def test_labels_are_read_as_people_write_them(task, cell, labels):
    assert parse_human(cell, task) == labels


@pytest.mark.parametrize(
    ("task", "cell"),
    [("score", "good"), ("score", "inf"), ("score", "3-4"), ("compare", 1), ("rank", "AAB")],
)
def test_a_label_that_could_mean_several_things_is_refused(task, cell):
    with pytest.raises(InputError, match="is not"):
        parse_human(cell, task)
