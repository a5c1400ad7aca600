# The same image as `make image`, for those with podman or docker: podman build -t localhost/berth:dev .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY scripts scripts
RUN scripts/setup build image
COPY . .
RUN make build/image-root

FROM scratch
COPY --from=build /src/build/image-root /
LABEL org.opencontainers.image.title=berth org.opencontainers.image.licenses=Apache-2.0
ENV PATH=/usr/bin
USER 65532:65532
CMD ["berth-scheduler", "--help"]
