"""The library's verbs, one file for each command. They wire the lower layers together."""
