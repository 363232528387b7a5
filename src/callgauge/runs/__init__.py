"""From what a caller asks for to a stored run: settings, a plan, an attempt, its results."""
