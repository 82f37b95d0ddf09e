import functools

import pytest

pytest.register_assert_rewrite("harness")

from harness import RUNTIMES, record_to  # noqa: E402


@pytest.fixture(params=RUNTIMES, ids="net{}".format)
def runtime(request):
    return request.param


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.corscope"


@pytest.fixture
def record(path):
    return functools.partial(record_to, path)
