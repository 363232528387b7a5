"""The vocabulary that every other layer speaks. Nothing here does I/O."""
