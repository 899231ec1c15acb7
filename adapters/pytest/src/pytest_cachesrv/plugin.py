"""What pytest loads: the `cachesrv` fixture, and the mark of the same name."""

from collections.abc import Iterator

import pytest

from pytest_cachesrv._server import CacheServer, Setting


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "cachesrv(**settings): settings for the cachesrv fixture")


@pytest.fixture
def cachesrv(request: pytest.FixtureRequest) -> Iterator[CacheServer]:
    """A private, empty cache server. Give it settings with `@pytest.mark.cachesrv(name=value)`."""
    settings: dict[str, Setting] = {}
    # The closest mark comes first, and wins.
    for mark in request.node.iter_markers("cachesrv"):
        if mark.args:
            raise TypeError('the cachesrv mark takes settings by name, as in maxmemory="10mb"')
        settings = {**mark.kwargs, **settings}
    with CacheServer(**settings) as server:
        yield server
