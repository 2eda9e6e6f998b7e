"""Judges that wrap judges, and building a judge from its stored description."""
