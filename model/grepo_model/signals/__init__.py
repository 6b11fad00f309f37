"""One module for each kind of evidence. `evidence.py` lists and runs them."""
