(string_literal) @string
(if_statement condition: (_) @condition)
(while_statement condition: (_) @condition)
(do_statement condition: (_) @condition)
(for_statement condition: (_) @condition)
(ternary_expression condition: (_) @condition)
[(switch_label) (assert_statement)] @condition
(return_statement) @return
(throw_statement) @raise

(method_invocation) @invocation
(method_reference) @reference
(object_creation_expression type: (_) @call)
(explicit_constructor_invocation constructor: (_) @call)

[(package_declaration) (import_declaration)] @import
(superclass (_) @base @superclass)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
(type_parameter) @type_parameter

[(formal_parameter) (spread_parameter)] @formal
[(field_declaration) (constant_declaration) (local_variable_declaration)] @declaration
(enum_constant name: (_) @constant)
[(enhanced_for_statement) (resource) (catch_formal_parameter) (instanceof_expression)] @local
[(type_pattern) (record_pattern_component)] @pattern
(lambda_expression parameters: [(identifier) (inferred_parameters)] @inferred)
(assignment_expression left: (_) @assigned)
