"""The Python app of scripts/stampedes, whose protocol is in scripts/crowds/app.py."""

import asyncio
import json
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import redis
import redis.asyncio
from django.conf import settings
from django.core.cache import caches
from support import URL

import cachesrv
import cachesrv.asyncio

TTL = 600
THREADS = 100
queries = {}


def say(*words):
    os.write(1, f"{' '.join(words)}\n".encode())


def query(request):
    queries[request] = answer = Future()
    say("load", request)
    return answer


def on_threads(get):
    threads = ThreadPoolExecutor(THREADS)

    def serve(request, form, key):
        say("began", request)
        return get(form, key, lambda: query(request).result())

    return lambda *words: threads.submit(serve, *words)


def django_app():
    backends = {
        "plain": "django.core.cache.backends.redis.RedisCache",
        "adapter": "cachesrv.django.LeaseCache",
    }
    settings.configure(
        CACHES={form: {"BACKEND": name, "LOCATION": URL} for form, name in backends.items()}
    )
    return on_threads(lambda form, key, load: caches[form].get_or_set(key, load, TTL))


def redis_py_app():
    client = redis.from_url(URL)
    leases = cachesrv.LeaseCache(client)

    def get(form, key, load):
        if form == "adapter":
            return leases.get_or_load(key, load, ttl=TTL)
        if cached := client.get(key):
            return json.loads(cached)
        if row := load():
            client.set(key, json.dumps(row), ex=TTL)
        return row

    return on_threads(get)


def asyncio_app():
    client = redis.asyncio.from_url(URL)
    leases = cachesrv.asyncio.LeaseCache(client)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    async def serve(request, form, key):
        def load():
            return asyncio.wrap_future(query(request))

        say("began", request)
        if form == "adapter":
            return await leases.get_or_load(key, load, ttl=TTL)
        if cached := await client.get(key):
            return json.loads(cached)
        if row := await load():
            await client.set(key, json.dumps(row), ex=TTL)
        return row

    return lambda *words: asyncio.run_coroutine_threadsafe(serve(*words), loop)


def report(request, outcome):
    if error := outcome.exception():
        say("done", request, "error", repr(error))
    else:
        say("done", request, outcome.result() or "none")


def main():
    apps = {"django": django_app, "redis-py": redis_py_app, "redis.asyncio": asyncio_app}
    start = apps[sys.argv[1]]()
    for line in sys.stdin:
        match line.split():
            case ["get", request, form, row]:
                outcome = start(request, form, f"product:{row}")
                outcome.add_done_callback(lambda done, request=request: report(request, done))
            case ["row", request, "error"]:
                queries.pop(request).set_exception(OSError("the database is down"))
            case ["row", request, row]:
                queries.pop(request).set_result(None if row == "none" else row)
    os._exit(0)


main()
