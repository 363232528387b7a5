"""`agentbench/os`: the operating system."""
