"""A primary and a replica, watched by three real Sentinels with conf/sentinel.conf."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
import redis
from redis.sentinel import Sentinel
from support import HOST, eventually, free_port, succeeds

CONFIG = Path(__file__).parents[3] / "conf" / "sentinel.conf"
PIDS = dict(map(int, server.split(":")) for server in os.environ["REDIS_SERVERS"].split())
FIRST, SECOND = PIDS
# A failover with a split vote starts again after twice the failover-timeout.
PATIENCE = 90


def knows_everyone(sentinel):
    primary = sentinel.sentinel_master("cache")
    replicas = [each["master-link-status"] for each in sentinel.sentinel_slaves("cache")]
    return primary["num-other-sentinels"] == 2 and replicas == ["ok"]


@pytest.fixture
def sentinels(tmp_path):
    replica = redis.Redis(HOST, SECOND)
    replica.replicaof(HOST, FIRST)
    eventually(lambda: replica.info("replication")["master_link_status"] == "up")
    ports = [free_port() for _ in range(3)]
    with contextlib.ExitStack() as running:
        for port in ports:
            config = tmp_path / f"{port}.conf"
            config.write_text(CONFIG.read_text().replace(f"{HOST} 6379", f"{HOST} {FIRST}"))
            command = [os.environ["REDIS_SENTINEL"], config, "--port", str(port)]
            running.callback(running.enter_context(subprocess.Popen(command, cwd=tmp_path)).kill)
        found = Sentinel([(HOST, port) for port in ports], socket_timeout=5)
        eventually(lambda: succeeds(lambda: all(map(knows_everyone, found.sentinels))))
        yield found


def test_a_client_goes_on_after_the_primary_is_killed(sentinels):
    cache = sentinels.master_for("cache")
    assert cache.pipeline(transaction=False).set("visits", 1).wait(1, 0).execute() == [True, 1]
    assert sentinels.slave_for("cache").get("visits") == b"1"

    os.kill(PIDS[FIRST], signal.SIGKILL)
    eventually(lambda: succeeds(lambda: cache.incr("visits")), PATIENCE)

    assert cache.get("visits") == b"2"
    assert cache.info("server")["tcp_port"] == SECOND
