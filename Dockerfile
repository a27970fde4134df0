# "make image" builds the same image with no container engine, and test/dist holds the two together.

# Go cross-compiles, so no platform needs an emulator.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Git over SSH needs no program, home or passwd entry, but writes its known hosts to /tmp: on a read-only root, mount a volume there.
RUN mkdir -p image/etc/ssl/certs image/licenses && mkdir -m 1777 image/tmp && \
    install -m 644 LICENSE image/licenses/ && go run ./tools/roots > image/etc/ssl/certs/ca-certificates.crt
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -buildvcs=false -o image/usr/local/bin/stackbridge \
      -ldflags="-s -w -X github.com/stackbridge/stackbridge/pkg/cli.release=${VERSION:+v${VERSION#v}}" ./cmd/stackbridge

FROM scratch
LABEL org.opencontainers.image.title=stackbridge \
      org.opencontainers.image.source=https://github.com/stackbridge/stackbridge \
      org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /src/image/ /
# Kubernetes can verify runAsNonRoot only for a number. Any user may run the program.
USER 10000:10000
WORKDIR /
ENV PATH=/usr/local/bin STACKBRIDGE_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/stackbridge"]
CMD ["serve"]
