import pytest

from grepo_indexer.languages.javascript.stacks import ScriptStacks
from grepo_indexer.languages.stacks import Stacks
from grepo_model.issue.reader import read_issue
from grepo_model.retrieval.locating.reported_paths import ReportedPaths

FILES = {
    "package.json": '{"name": "@shop/cart"}',
    "src/cart.ts": """\
        export class Cart {
          constructor() {}
          total() {
            items.forEach(() => {});
          }
        }
        export function added() { return { visit() {} } }
        """,
    "src/io/CartView.jsx": "export const CartView = () => {\n  return <p />;\n};\n",
    "lib/till.js": "function Till() {}\nTill.prototype.open = function () {\n};\n",
}
TOTAL, ADDED, VIEW = (
    "src/cart.ts::Cart.total",
    "src/cart.ts::added",
    "src/io/CartView.jsx::CartView",
)
OURS = "/app/node_modules/@shop/cart"
V8 = f"""\
It throws

```
TypeError: Cannot read properties of undefined (reading 'size')
    at added ({OURS}/dist/cart.js:3:9)
    at Array.forEach (<anonymous>)
    at async Cart.total [as sum] ({OURS}/dist/esm/cart.js:70:9)
    at Till.open (/app/node_modules/other/lib/till.js:2:1)
    at new Till ({OURS}/lib/till.js:1:1)
    at Module._compile (node:internal/modules/cjs/loader:1105:14) {{
```
"""


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: text,
        lambda text: text.replace("    at", "at"),
        lambda text: text.replace("\n", "\n> "),
        lambda text: text.replace("\n", "\n2024-05-01T12:00:03Z web | "),
        lambda text: text.replace("/app/", "C:/My App/").replace("/", "\\"),
        lambda text: text.replace("\n    at", " at"),
    ],
)
def test_a_stack_of_v8(frames_in, pasted):
    assert frames_in(FILES, pasted(V8)) == [["lib/till.js::Till", TOTAL, ADDED]]
    assert read_issue(pasted(V8)).errors[0].startswith("TypeError: Cannot read properties")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("at Cart.total (webpack://shop/./src/cart.ts?:40:2)", [TOTAL]),
        ("at eval (webpack-internal:///(app-pages-browser)/./src/cart.ts:4:2)", [TOTAL]),
        ("at file:///home/me/shop/src/cart.ts:4:2", [TOTAL]),
        ("at Object.visit (/home/me/(shop)/src/cart.ts:90:2)", [ADDED]),
        ("at new Cart (/shop/build/esm/cart.js:90:2)", ["src/cart.ts::Cart.constructor"]),
        ("at added (/shop/lib/cart.js:4:2)", [ADDED]),
        ("total/<@http://localhost:5173/@fs/shop/src/cart.ts?t=1714:4:2", [TOTAL]),
        ("added$1@https://shop.example/src/cart.ts:70:2", [ADDED]),
        ("global code@http://localhost/src/cart.ts:4:2", [TOTAL]),
        ("CartView @ CartView.jsx?c639:70", [VIEW]),
        ("at Rp (CartView.jsx:2)", [VIEW]),
        ("    in Row (at CartView.jsx:2)", [VIEW]),
        (" \u276f Cart.total src/cart.ts:4:2", [TOTAL]),
        ("at /shop/dist/cart.js:4:2", []),
        ("at gone (/shop/lib/cart.js:4:2)", []),
        ("at cart.ts:4", []),
        ("at added (/app/node_modules/other/dist/cart.js:7:2)", []),
    ],
)
def test_a_frame(frames_in, line, expected):
    assert frames_in(FILES, f"It fails\n\n{line}\n") == [expected]


def test_compilers_and_linters_name_places():
    text = """It fails
src/cart.ts(4,7): error TS2322: Type 'string' is not assignable to type 'number'.

/shop/lib/till.js
  2:1   error    Unexpected unnamed function  func-names
  3:10  warning  Missing semicolon            semi
"""
    places = {(it.path, it.line) for it in read_issue(text).paths if it.line}
    assert places == {("src/cart.ts", 4), ("/shop/lib/till.js", 2), ("/shop/lib/till.js", 3)}


def test_a_named_built_file_leads_to_its_source():
    files = ReportedPaths(
        ["src/io.ts", "lib/io.js", "lib/own.js", "src/own.js", "src/js/ui/Box.js"]
    )
    assert files.named_as("dist/io.js").paths == ["src/io.ts"]
    assert files.named_as("lib/io.js").paths == ["src/io.ts"]
    assert files.named_as("lib/own.js").paths == ["lib/own.js"]
    assert files.origin_of("kit/es6/ui/Box.js").ending.paths == ["src/js/ui/Box.js"]
    assert files.origin_of("dist/other/io.js") is None


def test_other_languages_stacks_have_no_frame_of_ours():
    text = """See app.js:12, and write to me@example.org:80
Traceback (most recent call last):
  File "/app/build.py", line 3, in read
\tat org.shop.Cart.total(Cart.java:12)
             at ./src/cart.rs:4:5
\t/home/me/shop/cart.go:41 +0x1d"""
    found = Stacks()
    ScriptStacks().read(text.split("\n"), found)
    assert found.tracebacks == []
