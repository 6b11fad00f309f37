(function_declaration name: (_) @name body: (_)? @body) @function

(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name
  body: (_)? @body) @function

; var handler = func() {}
(var_spec
  name: (identifier) @name
  value: (expression_list . (func_literal body: (_) @body) .)) @function

; var serveCommand = &Command{Run: func() {}}
(var_spec name: (identifier) @name value: (_)) @group
(keyed_element
  . (literal_element (identifier) @name)
  . (literal_element (func_literal body: (_) @body))) @function

(type_spec name: (_) @name) @class
(type_alias name: (_) @name) @class
(type_spec type: (interface_type (method_elem name: (_) @name) @function))

(comment) @comment
