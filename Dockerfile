FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH scripts/build.sh "$VERSION" /out/toolhoist

FROM scratch
LABEL org.opencontainers.image.title="toolhoist" org.opencontainers.image.licenses="Apache-2.0"
# For https backends.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /out/toolhoist /
USER 65532:65532
# Loopback cannot be reached from outside a container. The health check reads this too.
ENV TOOLHOIST_LISTEN=0.0.0.0:8484
# Docker publishes a port on all addresses unless it is told otherwise, so the proxy does not start without a key.
ENV TOOLHOIST_REQUIRE_KEY=true
EXPOSE 8484
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["/toolhoist", "health"]
ENTRYPOINT ["/toolhoist"]
CMD ["serve"]
