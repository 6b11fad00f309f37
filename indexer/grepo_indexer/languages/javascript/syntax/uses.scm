[(string_fragment) (regex_pattern)] @string
(if_statement condition: (_) @condition)
(while_statement condition: (_) @condition)
(ternary_expression condition: (_) @condition)
(switch_case value: (_) @condition)
(return_statement) @return
(throw_statement) @raise

[(call_expression) (new_expression)] @invocation
(import_statement) @import
(export_statement) @export

(formal_parameters) @parameters
(variable_declarator) @declarator
(for_in_statement left: (_) @local)
(catch_clause parameter: (_) @local)
[(assignment_expression) (augmented_assignment_expression)] @assignment
(class_heritage) @heritage
