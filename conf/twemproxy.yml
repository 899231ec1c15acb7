# One sharded cache on port 22121, made of three cachesrv processes. docs/clients.md says what
# works through it.
#
#   nutcracker --conf-file conf/twemproxy.yml --stats-addr 127.0.0.1 --output /dev/stderr

cache:
  listen: 127.0.0.1:22121
  redis: true

  # Consistent hashing: when a server leaves, only its own keys move.
  distribution: ketama
  hash: murmur
  # Keys with the same {tag} share a server.
  hash_tag: "{}"

  # A request that has no reply after this many milliseconds fails.
  timeout: 2000
  # After two failures in a row, a server's keys move to the others. It is retried every 30 s.
  auto_eject_hosts: true
  server_failure_limit: 2
  server_retry_timeout: 30000

  # address:port:weight name. The name is what is hashed, so a server can move and keep its keys.
  servers:
    - 127.0.0.1:7001:1 first
    - 127.0.0.1:7002:1 second
    - 127.0.0.1:7003:1 third
