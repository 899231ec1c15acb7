"""The benchmark: cachesrv beside Redis and Valkey, in one run. It needs Linux and two cores.

Each function in `sections/` runs one workload on the `rig` and records measures in a `table`.
"""
