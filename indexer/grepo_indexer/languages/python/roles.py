"""What a file is for, judged from its path. `Snapshot.role` also goes by what imports it."""

import re
from enum import IntEnum
from functools import lru_cache


class Role(IntEnum):
    SOURCE = 0
    TEST = 1
    AUXILIARY = 2  # Examples, documentation, benchmarks and scripts.
    VENDORED = 3  # Copied or generated, so a bug in it is fixed elsewhere.


# tests/io.py, pkg/test_io.py, testing/io.py; but not django/test/client.py or pkg/commands/test.py
_TEST_FOLDER = re.compile(
    r"^(?:test|testing)/|(?:^|/)(?:tests|(?:unit|integration|functional|e2e)_?tests?)/"
)
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_tests?|tests|conftest)\.py$")
# pip/_vendor/six.py, third_party/x.py, sklearn/externals/joblib/pool.py
_VENDORED = re.compile(
    r"(?:^|/)_?(?:vendor|vendored|third_?party|3rd_?party|c?extern|externals?|site-packages)/"
)
# build/lib/pkg/io.py, api/generated/client.py, api/shop_pb2.py; but not pkg/build/lib.py
_GENERATED = re.compile(
    r"(?:^|/)(?:build/lib(?:\.[^/]*)?|_{0,2}generated_{0,2}|gen-py|\.ipynb_checkpoints)/"
    r"|_(?:pb2|pb2_grpc|generated)\.py$"
)
# examples/mnist.py, pkg/benchmarks/bench_io.py, tools/release.py; but not pkg/tools/merge.py
_AUXILIARY = re.compile(
    r"^(?:docs?|tools|scripts?|bin|ci|dev|release|\.[^/]+)/|^(?:setup|versioneer|noxfile)\.py$"
    r"|(?:^|/)(?:examples?|demos?|samples|tutorials?|galleries|benchmarks?|asv_bench\w*|notebooks)/"
)


def is_in_test_folder(path: str) -> bool:
    return _TEST_FOLDER.search(path) is not None


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> Role:
    if is_in_test_folder(path) or _TEST_FILE.search(path):
        return Role.TEST
    if _VENDORED.search(path) or _GENERATED.search(path):
        return Role.VENDORED
    return Role.AUXILIARY if _AUXILIARY.search(path) else Role.SOURCE
