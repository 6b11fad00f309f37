[(interpreted_string_literal) (raw_string_literal)] @string
(if_statement condition: (_) @condition)
(for_clause condition: (_) @condition)
(expression_case value: (_) @condition)
(return_statement) @return

; An error is made where another language would raise it.
(call_expression
  function: (_) @_maker
  (#any-of? @_maker "panic" "errors.New" "fmt.Errorf" "errors.Errorf" "errors.Wrap" "errors.Wrapf")
) @raise

(call_expression function: (_) @call)
(composite_literal type: (_) @call)

(import_spec) @import

(method_declaration receiver: (parameter_list (parameter_declaration name: (_) @self)))
(parameter_declaration) @parameters
(variadic_parameter_declaration name: (_) @parameter)
(function_declaration result: (_) @result)
(method_declaration result: (_) @result)
(method_elem result: (_) @result)

; An embedded type lends its methods, as a base class does.
(field_declaration !name type: (_) @base)
(interface_type (type_elem . (_) @base .))
(field_declaration name: (_) @variable type: (_) @type)

[(var_spec) (const_spec) (short_var_declaration) (range_clause)] @declaration
(assignment_statement left: (expression_list (_) @assigned))
