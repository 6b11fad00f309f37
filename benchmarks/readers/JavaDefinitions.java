// The classes, methods and initializers that javac's parser finds, for `definitions.py`:
//
//     --reader "java $PWD/benchmarks/readers/JavaDefinitions.java"

import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreeScanner;
import com.sun.source.util.Trees;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import javax.tools.ToolProvider;

public class JavaDefinitions {
  public static void main(String[] arguments) throws IOException {
    List<String> paths = new BufferedReader(new InputStreamReader(System.in)).lines().toList();
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    var sources = files.getJavaFileObjectsFromStrings(paths);
    var task = (JavacTask) compiler.getTask(null, files, problem -> {}, null, null, sources);
    for (CompilationUnitTree unit : task.parse()) {
      new Printer(unit, Trees.instance(task)).scan(unit, "");
    }
  }

  /** It hands down the name of the class around, which is that of a constructor. */
  private static class Printer extends TreeScanner<Void, String> {
    private final CompilationUnitTree unit;
    private final Trees trees;

    Printer(CompilationUnitTree unit, Trees trees) {
      this.unit = unit;
      this.trees = trees;
    }

    @Override
    public Void visitClass(ClassTree tree, String owner) {
      String name = tree.getSimpleName().toString();
      if (!name.isEmpty()) {
        print(name, tree);
      }
      for (Tree member : tree.getMembers()) {
        if (member instanceof BlockTree block) {
          print(block.isStatic() ? "<clinit>" : "<init>", block);
        } else if (member instanceof VariableTree field && hasBody(field.getInitializer())) {
          print(field.getName().toString(), field);
        }
      }
      return super.visitClass(tree, name);
    }

    @Override
    public Void visitMethod(MethodTree tree, String owner) {
      print(tree.getReturnType() == null ? owner : tree.getName().toString(), tree);
      return super.visitMethod(tree, owner);
    }

    /** Of a field's value. An enum's constants are fields too. */
    private static boolean hasBody(Tree value) {
      return value instanceof LambdaExpressionTree
          || value instanceof NewClassTree made && made.getClassBody() != null;
    }

    private void print(String name, Tree tree) {
      long start = trees.getSourcePositions().getStartPosition(unit, tree);
      long line = unit.getLineMap().getLineNumber(start);
      System.out.println(unit.getSourceFile().getName() + "\t" + name + "\t" + line);
    }
  }
}
