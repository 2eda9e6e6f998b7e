"""Compares the answer in a response with a reference answer."""

from sightjudge.checks.reference.compare import match_reference
from sightjudge.checks.reference.match import Match

__all__ = ["Match", "match_reference"]
