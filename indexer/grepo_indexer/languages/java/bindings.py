"""How a Java scope keeps what `Scope` has no field for.

Methods and types are apart from variables, so `size()` is the key of a method that is no node, as
one of an anonymous class or a record's accessor, and `T()` that of a type variable.
"""

PACKAGE = "package"  # The module binds it, as if it were imported.
SUPERCLASS = "super"  # A class binds it to an instance of what it extends.
HELD = "@held"  # The value of a field that is itself a node: a lambda, or an anonymous class.
