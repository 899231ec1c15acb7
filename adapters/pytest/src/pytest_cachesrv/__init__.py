"""A private cachesrv for each test that names the `cachesrv` fixture."""

from pytest_cachesrv._control import CachesrvError
from pytest_cachesrv._faults import Fault, Faults
from pytest_cachesrv._server import CacheServer

__all__ = ["CacheServer", "CachesrvError", "Fault", "Faults"]
