"""The definitions of C and C++ by Universal Ctags, for `definitions.py --reader`.

Its usual kinds leave out three things that count here: macros with parameters, pure virtual
functions, and the `typedef` that names a struct with no tag.
"""

import json
import subprocess
import sys

COMMAND = "ctags --output-format=json --fields=+nSt --kinds-C++=+p --fields-C++=+{properties}"
MORE_SUFFIXES = [f"--map-C++=+.{it}" for it in ("ipp", "tpp", "tcc", "cuh", "cu", "cppm", "ixx")]
TYPES = ("class", "struct", "union", "enum")


def is_definition(tag: dict[str, str]) -> bool:
    kind = tag.get("kind")
    return (
        (kind in ("function", *TYPES) and not tag["name"].startswith("__anon"))
        or (kind == "macro" and "signature" in tag)
        or (kind == "prototype" and "pure" in tag.get("properties", ""))
        or (kind == "typedef" and "__anon" in tag.get("typeref", "").rpartition(":")[2])
    )


if __name__ == "__main__":
    output = subprocess.check_output([*COMMAND.split(), *MORE_SUFFIXES, "-L", "-"], stdin=sys.stdin)
    for tag in filter(is_definition, map(json.loads, output.splitlines())):
        print(tag["path"], tag["name"], tag["line"], sep="\t")
