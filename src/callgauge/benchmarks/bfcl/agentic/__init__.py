"""Questions that take memory or the web to answer, judged by the final text."""
