"""One file a command. The command is the function that has the file's name."""
