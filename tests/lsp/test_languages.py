"""Marks, buffers and details in a repository of several languages."""

import pytest

FILES = {
    "stock/shelf.go": """
        package stock

        type Shelf struct{ items []string }

        func (s *Shelf) Take() string {
            if len(s.items) == 0 {
                panic("the shelf holds nothing to take")
            }
            return s.items[0]
        }
    """,
    "stock/shelf_test.go": """
        package stock

        import "testing"

        func TestTake(t *testing.T) {
            s := Shelf{}
            s.Take()
        }
    """,
    "web/Basket.vue": """
        <template><p>é</p></template>
        <script lang="ts">
        export function emptyBasket(count: number) {
          if (count < 0) throw new Error("a basket cannot owe its items");
        }
        </script>
    """,
    "tools/Till.java": """
        class Till {
            int ring(int cents) {
                return cents;
            }

            int ring(String code) {
                throw new IllegalStateException("the barcode is not in the catalogue");
            }
        }
    """,
}
EMPTY_SHELF = "panic: the shelf holds nothing to take"


@pytest.fixture
def mixed(editor, shop):
    shop.commit(FILES, "Add the store")
    return editor


@pytest.mark.parametrize(
    ("issue", "path", "name", "header", "focus"),
    [
        (EMPTY_SHELF, "stock/shelf.go", "Shelf.Take", 4, 6),
        ("Error: a basket cannot owe its items", "web/Basket.vue", "emptyBasket", 2, 3),
        ('It says "the barcode is not in the catalogue"', "tools/Till.java", "Till.ring", 5, 6),
    ],
)
def test_a_suspect_is_marked_and_followed(mixed, issue, path, name, header, focus):
    (result,) = mixed.localize(issue, top=1)["results"]
    assert (result["path"], result["name"]) == (path, name)
    mixed.until(lambda: mixed.hint_rows(path) == [header])
    start, end = mixed.diagnostics[mixed.uri(path)][0]["range"].values()
    line = (mixed.root / path).read_text().split("\n")[header]
    assert line[start["character"] : end["character"]] == name.rpartition(".")[2]

    mixed.open(path)
    mixed.edit(path, (0, 0, 0, 0, "\n\n"))

    assert mixed.lens_rows(path) == [header + 2]
    assert mixed.focus(path, name)[0] == focus + 2
    assert mixed.command("describeSuspect", mixed.suspect(path, name))["commits"]
    assert "Add the store" in mixed.hover(path, header + 2)["contents"]["value"]


def test_its_tests_are_listed(mixed):
    described = mixed.command("describeSuspect", mixed.suspect("stock/shelf.go", "Shelf.Take"))

    assert [test["name"] for test in described["tests"]] == ["TestTake"]


def test_unsaved_and_then_saved_code_is_ranked(mixed, shop):
    mixed.open("stock/shelf.go", "package stock\n\nfunc RestockOvernight() {}\n")
    assert mixed.localize("RestockOvernight hangs")["results"][0]["name"] == "RestockOvernight"

    shop.write({"tools/Till.java": "class Till {\n    void cashUp() {}\n}\n"})
    assert mixed.localize("Till.cashUp hangs")["results"][0]["name"] == "Till.cashUp"


def test_only_python_is_run(mixed, shop):
    shop.write({"test": "open('ran', 'w')\n"})  # What `go test` would be, were `go` a Python.

    code, message = mixed.refusal("localizeTest", {"file": "stock/shelf_test.go", "trusted": True})

    assert (code, message.partition(":")[0]) == (-32602, "only Python tests can be run")
    assert not (shop.path / "ran").exists()
