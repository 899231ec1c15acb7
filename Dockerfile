FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin cachesrv

FROM debian:bookworm-slim AS base
# The images of Redis and Valkey also use 999, so their volumes and `user: redis` work here.
RUN for name in cachesrv redis valkey; do \
        groupadd --system --non-unique --gid 999 "$name" \
        && useradd --system --non-unique --uid 999 --gid 999 --home-dir /data "$name" || exit; \
    done \
    && install --directory --owner 999 --group 999 /data
# redis-tools has redis-cli 7.0, under the BSD licence. The health check needs iproute2's `ss`.
# Versions are not pinned, as Debian drops each when it publishes a fix.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends iproute2 redis-tools \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/cachesrv /usr/local/libexec/cachesrv
COPY docker/cachesrv docker/docker-entrypoint.sh docker/healthcheck /usr/local/bin/
COPY conf/docker.conf /etc/cachesrv/cachesrv.conf
RUN ln -s cachesrv /usr/local/bin/redis-server \
    && ln -s cachesrv /usr/local/bin/valkey-server \
    && ln -s /usr/bin/redis-cli /usr/local/bin/valkey-cli
VOLUME /data
WORKDIR /data
EXPOSE 6379
HEALTHCHECK --interval=10s --timeout=5s CMD ["healthcheck"]
# There is no USER: docker/cachesrv needs root to take over a volume, and then gives it up.
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["cachesrv"]

FROM base AS dev
COPY conf/docker-dev.conf /etc/cachesrv/dev.conf

# The last stage is what a build without --target gives.
FROM base AS protected
