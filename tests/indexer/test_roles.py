import pytest

from grepo_indexer.languages import Role, role_of


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("pkg/io.py", Role.SOURCE),
        ("django/test/client.py", Role.SOURCE),
        ("pkg/commands/test.py", Role.SOURCE),
        ("pkg/tools/merge.py", Role.SOURCE),
        ("pkg/tests/helpers.py", Role.TEST),
        ("pkg/io_test.py", Role.TEST),
        ("conftest.py", Role.TEST),
        ("examples/mnist.py", Role.AUXILIARY),
        ("setup.py", Role.AUXILIARY),
        ("pkg/build/lib.py", Role.SOURCE),
        ("build/lib/pkg/io.py", Role.VENDORED),
        ("build/lib.linux-x86_64-cpython-311/pkg/io.py", Role.VENDORED),
        ("api/generated/client.py", Role.VENDORED),
        ("api/shop_pb2.py", Role.VENDORED),
        ("pip/_vendor/six.py", Role.VENDORED),
    ],
)
def test_role(path, role):
    assert role_of(path) is role
