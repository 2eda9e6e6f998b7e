"""How to ask a model for a verdict, and how to read its reply."""
