// The definitions that the TypeScript compiler's parser finds, for benchmarks/definitions.py.
// It takes paths on its input, and needs `npm ci` to have run in editor-clients/vscode.
const fs = require("node:fs");
const ts = require("../../editor-clients/vscode/node_modules/typescript");

const isDeclared = (node) =>
  ts.isFunctionDeclaration(node) ||
  ts.isMethodDeclaration(node) ||
  ts.isAccessor(node) ||
  ts.isClassDeclaration(node) ||
  ts.isInterfaceDeclaration(node) ||
  ts.isEnumDeclaration(node) ||
  ts.isTypeAliasDeclaration(node) ||
  (ts.isMethodSignature(node) && ts.isInterfaceDeclaration(node.parent));

// A function or a class, also one that is given to a call, as in `memo(() => …)`, or a template.
function definedBy(value) {
  if (!value) return undefined;
  value = ts.skipOuterExpressions(value);
  if (ts.isFunctionLike(value) || ts.isClassExpression(value)) return value;
  let inside = [];
  if (ts.isCallExpression(value) || ts.isNewExpression(value)) inside = value.arguments ?? [];
  if (ts.isTaggedTemplateExpression(value))
    inside = value.template.templateSpans?.map((span) => span.expression) ?? [];
  return inside.map(definedBy).find(Boolean);
}

// Its name, and the node whose line counts.
function named(node) {
  if (ts.isConstructorDeclaration(node)) return ["constructor", node];
  if (isDeclared(node)) return node.name ? spelt(node.name) : ["default", node];
  if (ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node) || ts.isPropertyDeclaration(node))
    return definedBy(node.initializer) && spelt(node.name);
  if (ts.isExportAssignment(node)) {
    const value = definedBy(node.expression);
    return value && [value.name?.text ?? "default", node];
  }
  if (ts.isAssignmentExpression(node)) {
    const value = definedBy(node.right);
    const isModule = node.left.getText() === "module.exports";
    return value && spelt(isModule && value.name ? value.name : node.left);
  }
}

function spelt(name) {
  if (ts.isComputedPropertyName(name)) return spelt(name.expression);
  if (ts.isPropertyAccessExpression(name)) return spelt(name.name);
  if (ts.isElementAccessExpression(name)) return spelt(name.argumentExpression);
  return name.text && [name.text.replace(/\s/g, " "), name];
}

for (const path of fs.readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const file = ts.createSourceFile(path, fs.readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
  const visit = (node) => {
    const [name, at] = named(node) || [];
    if (name) console.log([path, name, file.getLineAndCharacterOfPosition(at.getStart()).line + 1].join("\t"));
    ts.forEachChild(node, visit);
  };
  visit(file);
}
