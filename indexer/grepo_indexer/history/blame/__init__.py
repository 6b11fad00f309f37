"""Which commits changed a few given definitions, read from their files' own diffs.

`git blame` is not used: it cannot see a line that was removed, stops at a reformatting, and fails
in a partial clone.
"""
