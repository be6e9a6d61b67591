#!/usr/bin/env bash
# Usage: dist.sh VERSION
# Fills dist/ with an archive for each platform, the packaged chart and their checksums.
set -euo pipefail
version=$1
cd "$(dirname "$0")/.."
# shellcheck source=hack/cache.sh
source hack/cache.sh

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist
cp LICENSE "$stage"

for os in linux darwin; do
  for arch in amd64 arm64; do
    echo "Building $os/$arch." >&2
    CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -tags grpcnotrace -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/reseat" ./cmd/reseat
    tar -czf "dist/reseat_${version}_${os}_$arch.tar.gz" -C "$stage" reseat LICENSE
  done
done

# A chart's version must be semantic, so an untagged build keeps the one in Chart.yaml.
chart=(deploy/chart --destination dist)
if [[ $version =~ ^v?[0-9]+\.[0-9]+\.[0-9]+ ]]; then
  chart+=(--version "${version#v}" --app-version "$version")
fi
PATH=${CONTROL_PLANE_DIR:+$CONTROL_PLANE_DIR:}$cache/bin:$PATH helm package "${chart[@]}"

cd dist
if command -v sha256sum >/dev/null; then
  sha256sum reseat* >checksums.txt
else
  shasum -a 256 reseat* >checksums.txt
fi
cat checksums.txt
