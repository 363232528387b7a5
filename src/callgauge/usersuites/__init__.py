"""Users' own suites, from files."""
