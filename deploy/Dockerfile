# Build from the repository's root: docker build -f deploy/Dockerfile -t fineloci .
ARG BUILD_IMAGE=rust:1.100-bookworm
ARG RUNTIME_IMAGE=scratch

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
# Static against glibc 2.34 or later, which resolves host names without loading any library.
RUN cargo rustc --release --locked --bin fineloci -- -C target-feature=+crt-static -C strip=symbols
# A new volume takes the mode of the folder that it covers, and any user must be able to fill it.
RUN mkdir -p /image/usr/local/bin \
    && cp target/release/fineloci /image/usr/local/bin/ \
    && cd /image \
    && mkdir -m 1777 data join results state tmp

FROM ${RUNTIME_IMAGE}
COPY --from=build /image/ /
USER 65532:65532
ENTRYPOINT ["fineloci"]
