"""Jedi resolves the call sites and bases that the fast resolver leaves open.

It runs in other processes. Those import this package too, so it loads no module by itself.
"""
