"""Synthesis of rubric data, and fine-tuning a judge on it."""
