#!/usr/bin/env bash
# Runs the pinned golangci-lint with the given arguments, fetching it first if need be.
set -euo pipefail
# shellcheck source=hack/cache.sh
source "$(dirname "$0")/cache.sh"

version=2.12.2
prefix=$cache/golangci-lint-$version
if [[ ! -x $prefix/bin/golangci-lint ]] && ! conda_install "$prefix" "golangci-lint=$version"; then
  echo "Building golangci-lint $version, once. That takes a few minutes." >&2
  GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi
exec "$prefix/bin/golangci-lint" "$@"
