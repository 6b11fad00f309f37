"""Registering `grepo mcp` with coding agents."""
