"""What a parse tells the linker, as bindings under names that no variable can have."""

IS_STATIC = "static"  # In a function that other files cannot call.
IS_CPP = "class"  # In a module that only C++ could be.
NAMESPACE = "namespace "  # In a module, before the name of each that it opens.
QUALIFIER = "::"  # In a module, before each name that it has to the left of this.

DOT_IN_TITLE = "·"  # A real one would set an owner apart.
