; What parsing reads of a tree. A capture that changes needs a new `Python.version`.

[(function_definition) (class_definition)] @definition
(decorated_definition) @decorated
[(import_statement) (import_from_statement)] @import

(comment) @comment
(string_content) @string
(expression_statement (string) @docstring)

(call function: (_) @callee)
(attribute object: (call)) @after_call

(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)
(while_statement condition: (_) @condition)
(raise_statement) @raise
(return_statement) @return

; A @target binds names without a plain assignment. It is @updated if it is also read, and
; @passing if its names last only for an expression.
(assignment) @assignment
(augmented_assignment left: (_) @target @updated)
(for_statement left: (_) @target @bound)
(for_in_clause left: (_) @target @passing)
(named_expression name: (_) @target @bound)
(as_pattern_target) @target @bound
(lambda_parameters) @target @passing
(global_statement (identifier) @global)
