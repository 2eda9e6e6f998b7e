import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightjudge.protocols.claims import MAX_CLAIMS, split_claims


@pytest.mark.parametrize(
    ("response", "claims"),
    [
        ("A dog runs. It is brown!", ["A dog runs.", "It is brown!"]),
        ("Sales rose 2.5% in the U.S. last year.", ["Sales rose 2.5% in the U.S. last year."]),
        ("Dr. Lee holds fruit, e.g. a pear.", ["Dr. Lee holds fruit, e.g. a pear."]),
        ("There are 3. They are red.", ["There are 3.", "They are red."]),
        ('It says "Stop." A car waits.', ['It says "Stop."', "A car waits."]),
        ("A park.The sun is out.", ["A park.", "The sun is out."]),
        ("Items:\n- a cup\n- a fork\n", ["Items:", "a cup", "a fork"]),
        ("1. A cup.\n2. A fork.", ["A cup.", "A fork."]),
        ("-5 degrees", ["-5 degrees"]),
        ("4.", ["4."]),
        ("\u732b\u3002\u72ac\u3002", ["\u732b\u3002", "\u72ac\u3002"]),
        (" ... \n---", []),
        ("", []),
    ],
)
def test_a_response_splits_into_its_sentences_and_list_items(response, claims):
    assert [text for _, text in split_claims(response)] == claims


def test_a_very_long_response_has_a_bounded_number_of_claims_that_cover_it():
    response = " ".join(f"Item {number} is here." for number in range(1000))

    claims = split_claims(response)

    assert len(claims) <= MAX_CLAIMS
    assert " ".join(text for _, text in claims) == response


@given(st.text(st.sampled_from('aB1 .!?\n-*"\u3002')) | st.text())
def test_claims_lie_in_order_at_their_offsets_and_lose_no_letter(response):
    claims = split_claims(response)

    end = 0
    for start, text in claims:
        assert start >= end
        assert response.startswith(text, start)
        end = start + len(text)
    assert sum(c.isalpha() for _, text in claims for c in text) == sum(map(str.isalpha, response))
