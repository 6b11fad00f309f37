"""Results of kind `file`. They join the answer after the functions are ranked."""
