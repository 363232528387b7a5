"""ALFWorld (Shridhar et al.; MIT): household chores as text games."""
