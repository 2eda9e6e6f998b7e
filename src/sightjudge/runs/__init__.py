"""The runner, the run folder with its labels, and export."""
