"""A model from the hub or a folder, run in this process with transformers."""
