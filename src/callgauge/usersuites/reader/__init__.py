"""From a suite file to tasks. Each mistake is named by file, line and field."""
