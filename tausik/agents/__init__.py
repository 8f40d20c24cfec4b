"""What coding agents use: the MCP server, the hooks and each host's files."""
