; What a string interpolates is code.
[(string_content) (heredoc_content) (uninterpreted)] @string

(if condition: (_) @condition)
(elsif condition: (_) @condition)
(unless condition: (_) @condition)
(while condition: (_) @condition)
(until condition: (_) @condition)
(conditional condition: (_) @condition)
(pattern) @condition
[(if_modifier) (unless_modifier) (while_modifier) (until_modifier)] @modified
(return) @return

(call) @call
(block_argument (simple_symbol) @passed)
(superclass (_) @base)
(alias) @alias

[(method_parameters) (block_parameters) (lambda_parameters)] @parameters
[(assignment) (operator_assignment)] @assignment
(exception_variable (identifier) @local)
(for pattern: (identifier) @local)
(left_assignment_list (_) @target)
