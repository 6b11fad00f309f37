# The classes, modules and methods that Ruby's own parser finds, for `definitions.py --reader`.

def each_definition(node, &found)
  return unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

  case node.type
  when :CLASS, :MODULE then found.call(node.children[0].children.last, node.first_lineno)
  when :DEFN then found.call(node.children[0], node.first_lineno)
  when :DEFS then found.call(node.children[1], node.first_lineno)
  end
  node.children.each { |child| each_definition(child, &found) }
end

$stdin.each_line(chomp: true) do |path|
  tree = RubyVM::AbstractSyntaxTree.parse_file(path)
  each_definition(tree) { |name, line| puts [path, name, line].join("\t") }
rescue SyntaxError
  warn "#{path} is not valid in Ruby #{RUBY_VERSION}"
end
