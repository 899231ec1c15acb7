"""The tests run against the cachesrv at REDIS_PORT and the real Redis at PEER_PORT."""

import os
import uuid

import pytest
import redis

PORTS = {"cachesrv": int(os.environ["REDIS_PORT"]), "redis": int(os.environ["PEER_PORT"])}


@pytest.fixture
def server():
    return "cachesrv"


@pytest.fixture
def port(server):
    return PORTS[server]


@pytest.fixture
def client(port):
    with redis.Redis("127.0.0.1", port) as connected:
        yield connected


@pytest.fixture
def key():
    return f"product:{uuid.uuid4()}"
