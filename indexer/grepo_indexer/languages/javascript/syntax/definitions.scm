; What these are called, and which are nodes, depends on what stands around them: see finding.py.
[
  (function_declaration)
  (generator_function_declaration)
  (function_expression)
  (generator_function)
  (arrow_function)
  (method_definition)
  (class_declaration)
  (class)
] @definition

(comment) @comment
(decorator) @decorator
