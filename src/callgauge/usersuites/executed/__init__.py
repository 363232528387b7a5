"""Tools that really run: Python functions, or an MCP server."""
