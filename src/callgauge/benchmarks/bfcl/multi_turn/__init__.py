"""Conversations with simulated APIs, judged by their state and results after each turn."""
