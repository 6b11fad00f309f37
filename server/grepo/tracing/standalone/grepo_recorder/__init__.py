"""Records what tests run, inside the project's own Python. PYTEST_DONT_REWRITE

That Python may be 3.9, and lacks grepo: this package imports only the standard library, and
pytest. `python -m grepo_recorder` runs pytest with it.

A profiler's callback would slow call-heavy code several times over. Instead, the project's
functions are compiled with a prologue that costs little once it has seen its caller.
"""
