"""Lateral thinking puzzles: find the truth behind a story by questions that a host answers."""
