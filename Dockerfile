FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    GOARCH=$TARGETARCH scripts/image-files.sh "$VERSION" /out

# To need no base image, make these outside with scripts/image-files.sh, and pass --build-context files=FOLDER.
FROM scratch AS files
COPY --from=build /out /

FROM scratch
LABEL org.opencontainers.image.title="toolhoist" org.opencontainers.image.licenses="Apache-2.0"
COPY --from=files /toolhoist /LICENSE /
# For https backends and rediss:// stores.
COPY --from=files /ca-certificates.crt /etc/ssl/certs/
# For --store and --record. A new volume that is mounted here takes over its owner.
COPY --from=files --chown=65532:65532 /data /data
USER 65532:65532
# Loopback cannot be reached from outside a container. The health check reads this too.
ENV TOOLHOIST_LISTEN=0.0.0.0:8484
# Docker publishes a port on all addresses unless it is told otherwise, so the proxy does not start without a key.
ENV TOOLHOIST_REQUIRE_KEY=true
EXPOSE 8484
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["/toolhoist", "health"]
ENTRYPOINT ["/toolhoist"]
CMD ["serve"]
