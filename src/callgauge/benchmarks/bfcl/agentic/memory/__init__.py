"""The three memories that an agent fills in earlier conversations, and is then asked about."""
