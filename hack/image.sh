#!/usr/bin/env bash
# Usage: image.sh TAG VERSION
# Builds the image locally, for $GOARCH or this machine's architecture. It pulls and pushes nothing.
set -euo pipefail
tag=$1 version=$2
cd "$(dirname "$0")/.."

if docker info >/dev/null 2>&1; then
  builder=docker
elif command -v buildah >/dev/null; then
  builder=buildah
elif command -v podman >/dev/null; then
  builder=podman
else
  echo "Building the image needs a running Docker engine, buildah or podman." >&2
  exit 1
fi

roots=
for file in "${CA_ROOTS:-}" /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem; do
  [[ -z $roots && -s $file ]] && roots=$file
done
if [[ -z $roots || $roots != "${CA_ROOTS:-$roots}" ]]; then
  echo "Found no CA roots for the image. Set CA_ROOTS to a PEM file." >&2
  exit 1
fi

context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT
root=$context/root
arch=$(go env GOARCH)
umask 022
mkdir -p "$root/bin" "$root/etc/ssl/certs"
CGO_ENABLED=0 GOOS=linux go build -tags grpcnotrace -trimpath -ldflags "-s -w -X main.version=$version" -o "$root/bin/reseat" ./cmd/reseat
# The manifests of kubernetes-sigs/descheduler name this path.
ln -s reseat "$root/bin/descheduler"
install -m 644 "$roots" "$root/etc/ssl/certs/ca-certificates.crt"
install -m 644 LICENSE "$root/LICENSE"

"$builder" build --platform "linux/$arch" --label "org.opencontainers.image.version=$version" \
  --tag "$tag" --file deploy/Dockerfile "$context"
echo "Built $tag with $builder. It exists only on this machine until you load or push it."
