[(string_literal) (raw_string_literal)] @string
(return_expression) @return
[(if_expression) (while_expression) (match_pattern)] @branch

[(call_expression) (struct_expression)] @called
[(use_declaration) (extern_crate_declaration)] @use

(parameter) @argument
[(type_parameter) (where_predicate)] @bounded
[(let_declaration) (let_condition) (const_item) (static_item) (field_declaration)] @declaration
[(for_expression) (closure_parameters)] @pattern
(enum_variant) @variant
[(assignment_expression) (compound_assignment_expr)] @assignment
