"""Tests of a judge that need no labels: change one thing, and see what the verdict does."""
