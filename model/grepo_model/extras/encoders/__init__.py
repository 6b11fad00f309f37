"""Semantic anchors, from an encoder of the user's. Nothing here is imported without one."""
