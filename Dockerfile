# The image for `swarm-sim kubernetes up`. For GPUs, add `--build-arg FEATURES=gpu`.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
# Debian and not an empty image, since `kubernetes fetch` needs sleep, sh and tar.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM $BUILD_IMAGE AS build
ARG FEATURES=""
WORKDIR /source
COPY . .
# Cargo goes by the files' times, and the cache may hold a later build of another checkout.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    find . -path ./target -prune -o -type f -exec touch {} + \
    && cargo build --release --locked --bin swarm-sim --features "$FEATURES" \
    && install --strip target/release/swarm-sim /usr/local/bin/swarm-sim

FROM $BASE_IMAGE
ARG FEATURES=""
# NVIDIA's runtime brings its Vulkan driver, which needs the loader, EGL and Xext.
RUN apt-get update \
    && case "$FEATURES" in *gpu*) gpu="libegl1 libvulkan1 libxext6" ;; *) gpu="" ;; esac \
    && apt-get install --yes --no-install-recommends ca-certificates $gpu \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/swarm-sim /usr/local/bin/swarm-sim
USER 65532:65532
ENV HOME=/tmp
WORKDIR /tmp
EXPOSE 7070
ENTRYPOINT ["swarm-sim"]
CMD ["--help"]
