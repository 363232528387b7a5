"""Processes, threads, retries and text files: plumbing that knows nothing of models or suites."""
