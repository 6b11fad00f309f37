(call_expression function: (_) @call)
(if_statement condition: (_) @condition)
(while_statement condition: (_) @condition)
(for_statement condition: (_) @condition)
(case_statement value: (_) @condition)
(return_statement) @return
(assignment_expression left: (_) @assigned)

(function_definition) @header
(parameter_declaration) @parameters
(declaration) @declaration
(field_declaration) @declaration
(type_definition) @alias
