"""Questions that are answered by exploring Freebase with seven tools."""
