"""Watches one run of a command from inside its Python. PYTEST_DONT_REWRITE

That Python may be 3.9, and lacks grepo: this package imports only the standard library. It runs
none of the project's code, not even a `__repr__` or an `__eq__`. Values are compared here, and
only the findings leave the process.
"""
