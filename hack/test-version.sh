#!/usr/bin/env bash
# Usage: test-version.sh oldest|newest [GO TEST ARGUMENT...]
# Runs the cluster tests on the oldest or the newest Kubernetes that Reseat is tested on.
set -euo pipefail
hack=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=hack/cache.sh
source "$hack/cache.sh"
cd "$hack/.."

# The first with ValidatingAdmissionPolicy, which surge, steering, PodMoves and the kustomize base need.
oldest=1.30.3

case ${1:-} in
oldest)
  prefix=$cache/conda/kubernetes-$oldest
  if ! conda_install "$prefix" "kubernetes-server=$oldest" "kubernetes-client=$oldest"; then
    echo "Kubernetes $oldest comes from conda-forge, which needs micromamba. With a folder of its programs," >&2
    echo "run: make test-cluster CONTROL_PLANE_DIR=folder" >&2
    exit 1
  fi
  export CONTROL_PLANE_DIR=$prefix/bin
  ;;
newest)
  # The version is test/controlplane's. Go builds only what is out of date.
  "$hack/build-control-plane.sh" etcd kube-apiserver kube-scheduler kube-controller-manager kubectl
  export CONTROL_PLANE_DIR=$cache/source
  ;;
*)
  echo "Usage: $0 oldest|newest [GO TEST ARGUMENT...]" >&2
  exit 2
  ;;
esac
shift

"$hack/control-plane.sh" etcd helm prometheus promtool
if (($# == 0)); then
  # What these three test does not depend on the server's version.
  # shellcheck disable=SC2046 # package paths have no spaces
  set -- $(go list ./test/... | grep -vE '/test/(browser|bench|soak)$')
fi
echo "Testing on $("$CONTROL_PLANE_DIR/kube-apiserver" --version)." >&2
exec go test -p 2 -count 1 -timeout 40m "$@"
