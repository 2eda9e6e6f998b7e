import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judging import make_case

from sightjudge.protocols.build import describe_protocol
from sightjudge.protocols.templates import fill
from sightjudge.records import Image, InputError, Rubric

IMAGES = (Image(b"1", "one"), Image(b"2", "two"))


def test_unknown_braces_stay_text():
    template = '{"score": {n}} {} {{ {#x}a{/x} {0.__class__} {response}'
    assert fill(template, make_case()) == (template.replace("{response}", "A kite."),)


@given(st.lists(st.sampled_from(["{instruction}", "{images}", "{#context}", "{/context}", "\\1"])))
def test_a_users_text_enters_verbatim_whatever_it_holds(pieces):
    text = "".join(pieces)
    assert fill("<{response}|{instruction}>", make_case("score", text)) == (f"<{text}|Describe.>",)


def test_a_section_is_kept_only_where_its_value_is_given():
    template = (
        "{response}{#reference} Ideal: {reference}{#context} ({context}){/context}{/reference}"
    )
    assert fill(template, make_case()) == ("A kite.",)
    assert fill(template, make_case(reference="Red.")) == ("A kite. Ideal: Red.",)


def test_images_go_once_at_their_placeholder_or_else_first():
    case = make_case(images=IMAGES)
    assert fill("a{image}b{images}c", case) == ("a", *IMAGES, "bc")
    assert fill("{response}", case) == (*IMAGES, "A kite.")


def test_extra_placeholders_and_the_prometheus_spellings_are_filled():
    case = make_case(rubric=Rubric(name="r", criterion="Why?", levels=tuple("vwxyz")))
    template = "{claim} {orig_response} {orig_criteria} {orig_score2_description}"
    assert fill(template, case, {"claim": "Red."}) == ("Red. A kite. Why? w",)


@pytest.mark.parametrize(
    ("task", "template"),
    [("score", "{instruction}"), ("compare", "{response_a}"), ("rank", "{response}")],
)
def test_a_template_that_leaves_out_a_response_is_refused(task, template):
    with pytest.raises(InputError, match=r"put \{response"):
        describe_protocol({"name": "feedback"}, task, template)
