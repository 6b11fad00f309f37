(function_item name: (_) @name body: (_) @body) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function @macro

(struct_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(union_item name: (_) @name) @class
(trait_item name: (_) @name) @class
(type_item name: (_) @name) @class @alias

; These name what they hold, and are no nodes.
(impl_item type: (_) @name) @group @impl
(mod_item name: (_) @name) @group @mod

; Its tokens may be items, which are then parsed apart.
(macro_invocation) @invocation

[(line_comment) (block_comment)] @comment
(attribute_item) @decorator
(inner_attribute_item) @inner_attribute
