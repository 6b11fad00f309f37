(method_declaration name: (_) @name body: (_)? @body) @function
(constructor_declaration name: (_) @name body: (_) @body) @function
(compact_constructor_declaration name: (_) @name body: (_) @body) @function
(annotation_type_element_declaration name: (_) @name) @function

; static {} and {}
(static_initializer "static" @name (block) @body) @function
(class_body (block "{" @name) @body @function)
(enum_body_declarations (block "{" @name) @body @function)

(class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(record_declaration name: (_) @name body: (_) @body) @class
(annotation_type_declaration name: (_) @name body: (_) @body) @class
(enum_constant name: (_) @name body: (_) @body) @class

; A field or a constant lends its name to the lambda or the anonymous classes in its value.
[(field_declaration) (constant_declaration) (enum_constant !body)] @name @holder

[(line_comment) (block_comment)] @comment
[(marker_annotation) (annotation)] @decorator
