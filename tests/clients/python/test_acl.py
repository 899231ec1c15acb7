"""An app that logs in as a restricted user, by its URL."""

import pytest
import redis
from django.core.cache.backends.redis import RedisCache
from support import HOST, PORT, URL

APP_URL = f"redis://app:pw@{HOST}:{PORT}"


@pytest.fixture(autouse=True)
def admin():
    admin = redis.Redis.from_url(URL, decode_responses=True)
    admin.acl_setuser(
        "app",
        enabled=True,
        passwords=["+pw"],
        categories=["+@all", "-@dangerous"],
        keys=["app:*"],
        selectors=[("+get", "%R~shared:*")],
    )
    yield admin
    admin.acl_deluser("app")


def test_django_caches_under_its_prefix_only():
    cache = RedisCache(APP_URL, {"KEY_PREFIX": "app"})
    cache.set_many({"a": 1, "b": [2]})
    assert cache.get_many(["a", "b"]) == {"a": 1, "b": [2]}
    with pytest.raises(redis.exceptions.NoPermissionError):
        cache.clear()
    with pytest.raises(redis.exceptions.NoPermissionError):
        RedisCache(APP_URL, {"KEY_PREFIX": "other"}).get("a")


@pytest.mark.parametrize("protocol", [2, 3])
def test_redis_py_reads_the_user_and_the_log(admin, protocol):
    app = redis.Redis.from_url(APP_URL, protocol=protocol)
    assert app.get("shared:1") is None
    with pytest.raises(redis.exceptions.NoPermissionError):
        app.set("shared:1", "a")
    (entry,) = admin.acl_log(1)
    assert (entry["object"], entry["client-info"]["user"]) == ("shared:1", "app")
    assert admin.acl_getuser("app")["keys"] == ["~app:*"]
