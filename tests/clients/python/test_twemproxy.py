"""Three servers behind conf/twemproxy.yml. The last test kills one, so the order matters."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from support import HOST, PATIENCE, eventually, free_port, loads_as_key_ages, succeeds

CONFIG = Path(__file__).parents[3] / "conf" / "twemproxy.yml"
PIDS = dict(map(int, server.split(":")) for server in os.environ["REDIS_SERVERS"].split())
SERVERS = {port: redis.Redis(HOST, port, decode_responses=True) for port in PIDS}


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    nutcracker = shutil.which("nutcracker", path=f"{os.environ['PATH']}:/usr/sbin")
    assert nutcracker, "twemproxy is not installed: apt-get install nutcracker"
    port = free_port()
    ports = iter([port, *SERVERS])
    config = tmp_path_factory.mktemp("twemproxy") / CONFIG.name
    config.write_text(re.sub(rf"{HOST}:\d+", lambda _: f"{HOST}:{next(ports)}", CONFIG.read_text()))
    options = ["-c", config, "-a", HOST, "-s", str(free_port()), "-o", config.with_suffix(".log")]
    # twemproxy hangs up on HELLO and on CLIENT SETINFO.
    handshake = {"protocol": 2, "driver_info": None}
    with (
        subprocess.Popen([nutcracker, *options]) as process,
        redis.Redis(
            HOST,
            port,
            **handshake,
            decode_responses=True,
            socket_timeout=PATIENCE,
            retry=Retry(NoBackoff(), 0),
        ) as client,
    ):
        try:
            eventually(lambda: succeeds(client.ping))
            yield client
        finally:
            process.kill()


def test_spreads_keys_and_gathers_them(proxy):
    items = {f"spread:{n}": str(n) for n in range(300)}
    assert proxy.mset(items)
    shares = [server.exists(*items) for server in SERVERS.values()]
    assert sum(shares) == 300
    assert min(shares) > 50
    assert proxy.mget(items) == list(items.values())
    assert proxy.delete(*items) == 300


@pytest.mark.parametrize(
    "commands",
    [
        ["SET s 1 EX 100 NX", "GETEX s PX 90000", "INCR s", "PERSIST s", "TTL s", "UNLINK s"],
        ["HSET h f v", "HGETALL h", "HSCAN h 0", "EXPIRE h 100", "TYPE h"],
        ["RPUSH l a b", "LPOP l", "LRANGE l 0 -1"],
        ["SADD {set}a x y", "SADD {set}b y", "SINTER {set}a {set}b"],
        ["ZADD z 1 a", "ZRANGE z 0 -1 WITHSCORES"],
        ["SETBIT b 7 1", "BITCOUNT b", "PFADD p a b", "PFCOUNT p", "GEOADD g 2 48 paris"],
        ["EVAL return(redis.call('INCR',KEYS[1])) 1 counter"],
    ],
    ids=lambda commands: commands[0].split()[0],
)
def test_answers_as_one_server_does(proxy, commands):
    with redis.Redis(HOST, min(PIDS), db=1, protocol=2, decode_responses=True) as direct:
        for command in map(str.split, commands):
            assert proxy.execute_command(*command) == direct.execute_command(*command)


@pytest.mark.parametrize(
    "command",
    [
        *["HELLO 3", "CLIENT SETNAME a", "SELECT 1", "INFO", "KEYS *", "SCAN 0", "FLUSHALL"],
        *["MULTI", "WATCH k", "PUBLISH c m", "SUBSCRIBE c", "BLPOP k 1", "XADD k * f v"],
        *["RENAME a b", "SCRIPT LOAD return", "HEXPIRE k 1 FIELDS 1 f"],
        *["CACHE.GET k", "CACHE.SET k v t", "CACHE.RELEASE k t", "CACHE.RULE LIST"],
    ],
)
def test_hangs_up_on_what_it_cannot_route(proxy, command):
    with pytest.raises(redis.ConnectionError):
        proxy.execute_command(*command.split())


def set_rule(*rule):
    for server in SERVERS.values():
        server.execute_command("CACHE.RULE", "SET", *rule)


@pytest.mark.cachesrv
def test_stale_rule_works_through_it(proxy):
    def read_through(loader):
        value = proxy.get("stale:1")
        if value is None:
            value = loader()
            proxy.set("stale:1", value, ex=4)
        return value

    set_rule("stale:*", "stale", "10s")
    assert loads_as_key_ages(read_through) == 1


@pytest.mark.cachesrv
def test_ttl_rules_work_through_it(proxy):
    set_rule("jitter:*", "jitter", "50%")
    set_rule("default:*", "default-ttl", "1000s")
    for n in range(20):
        proxy.set(f"jitter:{n}", "value", ex=1000)
    assert 1000 < max(proxy.ttl(f"jitter:{n}") for n in range(20)) <= 1500
    proxy.set("default:1", "value")
    assert 900 < proxy.ttl("default:1") <= 1000


@pytest.mark.cachesrv
def test_coalesce_rule_does_nothing_through_it(proxy):
    # The proxy has one connection to each server, so all its clients look like the first misser.
    set_rule("coalesce:*", "coalesce", "30s")
    with proxy.client() as first, proxy.client() as second:
        assert first.get("coalesce:1") is None
        assert second.get("coalesce:1") is None


@pytest.mark.cachesrv
def test_leases_pass_through_it_inside_a_script(proxy):
    def call(command, key, *args):
        script = "return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))"
        return proxy.eval(script, 1, key, command, *args)

    state, _, token = call("CACHE.GET", "scripted")
    assert state == "miss"
    assert call("CACHE.GET", "scripted") == ["busy", None, None]
    assert call("CACHE.SET", "scripted", "value", token, "EX", 100) == "OK"
    assert proxy.get("scripted") == "value"


@pytest.mark.cachesrv
def test_leases_are_sharded_in_the_client():
    def server_for(key):
        name = max(SERVERS, key=lambda name: hashlib.sha1(f"{name} {key}".encode()).digest())
        return SERVERS[name]

    keys = [f"leased:{n}" for n in range(100)]
    for key in keys:
        state, _, token = server_for(key).execute_command("CACHE.GET", key)
        assert state == "miss"
        assert server_for(key).execute_command("CACHE.SET", key, "value", token, "EX", 100)
        assert server_for(key).execute_command("CACHE.GET", key) == ["hit", "value", None]
    assert all(server.exists(*keys) for server in SERVERS.values())


def test_goes_on_when_a_server_is_killed(proxy):
    keys = [f"survivor:{n}" for n in range(300)]
    proxy.mset(dict.fromkeys(keys, "before"))
    victim = min(PIDS)
    expected = [None if lost else "before" for lost in SERVERS[victim].mget(keys)]
    assert None in expected

    os.kill(PIDS[victim], signal.SIGKILL)
    eventually(lambda: succeeds(lambda: [proxy.get(key) for key in keys] == expected))

    proxy.mset(dict.fromkeys(keys, "after"))
    assert proxy.mget(keys) == ["after"] * 300
