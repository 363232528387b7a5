"""The one episode loop, and the scheduling of many episodes."""
