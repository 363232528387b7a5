"""Everything that answers a request: providers, the embedded model, and scripts."""
