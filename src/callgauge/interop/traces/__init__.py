"""Traces in, as a suite or as judged steps, and runs out as traces."""
