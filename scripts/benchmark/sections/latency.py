"""How long a client waits while the server does something big."""

import time

from benchmark.meters import MB, family_bytes, wait_until
from benchmark.rig import TTL, UNTIL_STOPPED, VALUE, Rig, fill, probing, sender
from benchmark.sections.expiry import await_expiry, deadline_in, sleep_until
from benchmark.table import Kind, Table
from harness.resp import Connection, ServerError


def pauses(rig: Rig, table: Table) -> None:
    """A probe sends a GET every 0.2 ms. A slow reply also counts against the GETs that it delayed.
    The probe runs for a second after FLUSHALL ASYNC of 1M keys. It runs again from the moment that
    1M keys expire until all are freed, and for at least a second."""
    keys = rig.scaled(1_000_000)
    for name, server in rig.fresh_servers():
        with server.connect() as connection:
            began = time.monotonic()
            fill(server, keys)
            fill_seconds = time.monotonic() - began
            with probing(table, name, server, "during FLUSHALL ASYNC"):
                connection.call("FLUSHALL", "ASYNC")
                time.sleep(1)

            deadline = deadline_in(fill_seconds * 1.5 + 0.5)
            fill(server, keys, expiry=f"PXAT {deadline}")
            sleep_until(deadline - 10)
            with probing(table, name, server, "while 1M keys expire"):
                await_expiry(connection, keys, limit=30, interval=0.05)
                seconds = time.time() - deadline / 1000
                time.sleep(max(0, 1 - seconds))
            table.row("time to reclaim them", "s", Kind.AMOUNT).record(name, seconds)


def snapshot(rig: Rig, table: Table) -> None:
    """BGSAVE of 1M keys under 50,000 overwrites a second. The peers' child processes share the
    server's core, as our snapshot thread does. Extra memory is the peak of the server and its child
    together, with shared pages counted once. Reading it disturbs the latency probe, so it is
    measured in a separate save, the process's first."""
    keys = rig.scaled(1_000_000)
    overwrite = f"SET key:{{random:{keys}}} {VALUE} {TTL}"
    for name, server in rig.fresh_servers():
        fill(server, keys)
        writes = sender(server, overwrite, UNTIL_STOPPED, rate=rig.scaled(50_000))
        with server.connect() as connection, writes:
            writes.start()
            peak = before = family_bytes(server)
            connection.call("BGSAVE")
            while _is_saving(connection):
                peak = max(peak, family_bytes(server))
                time.sleep(0.02)

            with probing(table, name, server, "during BGSAVE"):
                began = time.monotonic()
                connection.call("BGSAVE")
                _await_save(connection)
                seconds = time.monotonic() - began
            writes.stop()
        table.row("extra memory during BGSAVE", "MB", Kind.AMOUNT).record(
            name, (peak - before) / MB
        )
        table.row("time to save", "s", Kind.AMOUNT).record(name, seconds)


def _is_saving(connection: Connection) -> bool:
    persistence = connection.info("persistence")
    if persistence["rdb_last_bgsave_status"] != "ok":
        raise ServerError("BGSAVE failed")
    return persistence["rdb_bgsave_in_progress"] == "1"


def _await_save(connection: Connection) -> None:
    if not wait_until(lambda: not _is_saving(connection), limit=120, interval=0.02):
        raise TimeoutError("BGSAVE did not end")
