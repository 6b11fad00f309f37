"""Definitions are found by their braces, and what they use by tree-sitter.

No grammar can parse code whose macros are not expanded. After an error, tree-sitter may lose a
class and all its members, whereas braces hold whatever stands between them. They also show where
a macro can be blanked, and spare history a parse.
"""
