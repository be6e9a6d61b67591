#!/usr/bin/env bash
# Usage: control-plane.sh PROGRAM...
# Makes sure that test/cluster finds the programs. Each comes from the first of: the folder $CONTROL_PLANE_DIR,
# conda-forge, its Go module.
set -euo pipefail
hack=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=hack/cache.sh
source "$hack/cache.sh"

if [[ -n ${CONTROL_PLANE_DIR:-} && ! -d $CONTROL_PLANE_DIR ]]; then
  echo "CONTROL_PLANE_DIR=$CONTROL_PLANE_DIR is not a folder." >&2
  exit 1
fi

from_conda() {
  local package prefix
  case $1 in
  etcd) package=etcd=3.4.16 ;;
  kube-*) package=kubernetes-server=1.34.3 ;;
  kubectl) package=kubernetes-client=1.34.3 ;;
  helm) package=kubernetes-helm=3.19.0 ;;
  prometheus) package=prometheus=2.34.0 ;;
  *) return 1 ;;
  esac
  prefix=$cache/conda/${package/=/-}
  conda_install "$prefix" "$package" && [[ -x $prefix/bin/$1 ]] || return 1
  # Leave a right link alone: a test may be starting the program at this moment.
  [[ $cache/bin/$1 -ef $prefix/bin/$1 ]] || ln -sf "$prefix/bin/$1" "$cache/bin/$1"
}

# conda-forge has no promtool. Debian's is unpacked rather than installed, which needs no root and starts no service.
from_debian() (
  [[ $1 == promtool ]] && command -v apt-get >/dev/null || return 1
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || return 1
  # Newer releases package it apart from Prometheus.
  { apt-get download promtool || apt-get download prometheus; } >/dev/null 2>&1 || return 1
  echo "Unpacking promtool from the system's package." >&2
  dpkg-deb --extract ./*.deb . && mv usr/bin/promtool "$cache/bin/promtool"
)

mkdir -p "$cache/bin"
unpackaged=()
for program in "$@"; do
  [[ -n ${CONTROL_PLANE_DIR:-} && -x $CONTROL_PLANE_DIR/$program ]] && continue
  from_conda "$program" || [[ -x $cache/bin/$program ]] || from_debian "$program" || unpackaged+=("$program")
done

if ((${#unpackaged[@]})); then
  "$hack/build-control-plane.sh" "${unpackaged[@]}"
  for program in "${unpackaged[@]}"; do
    ln -sf "$cache/source/$program" "$cache/bin/$program"
  done
fi
