"""`agentbench/db`: the database."""
