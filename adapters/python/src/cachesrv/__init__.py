"""Stampede-proof caching on cachesrv's leases. On Redis it is plain cache-aside.

`cachesrv.LeaseCache` is for redis-py, `cachesrv.asyncio.LeaseCache` for redis.asyncio, and
`cachesrv.django.LeaseCache` is a Django cache backend.
"""

from cachesrv._protocol import Serializer
from cachesrv._threads import LeaseCache

__all__ = ["LeaseCache", "Serializer"]
