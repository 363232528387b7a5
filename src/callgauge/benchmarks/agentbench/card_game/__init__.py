"""Aquawar, a battle of two teams of four fish whose kinds are hidden."""
