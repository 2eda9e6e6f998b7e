"""pytest, TRL, Inspect AI and Ray Data."""
