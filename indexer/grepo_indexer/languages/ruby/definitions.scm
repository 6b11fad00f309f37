; private def total
(call
  !receiver
  arguments: (argument_list . (method name: (_) @name body: (_)? @body) .)) @function

(method name: (_) @name body: (_)? @body) @function
(singleton_method object: (_) @holder name: (_) @name body: (_)? @body) @function

(class name: (_) @name body: (_)? @body) @class
(module name: (_) @name body: (_)? @body) @class
(singleton_class value: [(constant) (scope_resolution) (identifier)] @name) @group

; Line = Struct.new(:price), ROUND = ->(price) {}
(assignment left: [(constant) (scope_resolution)] @name right: [(call) (lambda)] @made)

; define_method(:total) {}, it "adds up" do, get "/cart" do
(call method: (identifier) @name block: (_) @body) @given_block

; scope :paid, -> {}
(call
  !receiver
  method: (identifier) @_scope
  arguments: (argument_list . (simple_symbol) @name . (lambda) @body)
  (#eq? @_scope "scope")) @function

(comment) @comment
