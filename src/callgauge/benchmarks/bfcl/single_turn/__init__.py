"""One request and one reply, whose calls are compared with the accepted ones."""
