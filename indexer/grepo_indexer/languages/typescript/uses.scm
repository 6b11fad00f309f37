(public_field_definition) @declarator
(interface_body (property_signature) @declarator)
(extends_type_clause) @heritage
(internal_module name: (_) @namespace)
(enum_assignment name: (_) @variable)
(enum_body name: (_) @variable)
