(throw_statement) @raise
(new_expression) @made
(compound_literal_expression) @made
(field_initializer) @initializer
(base_class_clause) @bases

(optional_parameter_declaration) @parameters
(variadic_parameter_declaration) @parameters
(for_range_loop) @declaration
(alias_declaration) @alias
(type_parameter_declaration) @placeholder
(optional_type_parameter_declaration) @placeholder
