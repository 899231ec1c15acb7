FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin cachesrv

FROM debian:bookworm-slim
# 999 is also the user of Redis's image, so that its volumes stay writable here.
RUN groupadd --system --gid 999 cachesrv \
    && useradd --system --uid 999 --gid 999 --no-create-home cachesrv \
    && install --directory --owner cachesrv --group cachesrv /data
COPY --from=build /src/target/release/cachesrv /usr/local/bin/cachesrv
COPY conf/docker.conf /etc/cachesrv/cachesrv.conf
USER 999:999
VOLUME /data
WORKDIR /data
EXPOSE 6379
HEALTHCHECK --interval=10s --timeout=5s CMD ["cachesrv", "ping"]
ENTRYPOINT ["cachesrv", "--conf", "/etc/cachesrv/cachesrv.conf"]
