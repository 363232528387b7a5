"""From episodes to numbers."""
