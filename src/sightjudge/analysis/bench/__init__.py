"""The protocols of the two papers, and their way of building a benchmark."""
