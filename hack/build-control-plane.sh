#!/usr/bin/env bash
# Usage: build-control-plane.sh PROGRAM...
# Builds the programs from their Go modules, into a folder of the cache that CONTROL_PLANE_DIR can name.
set -euo pipefail
hack=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=hack/cache.sh
source "$hack/cache.sh"

out=$cache/source
mkdir -p "$out"
cd "$hack/../test/controlplane"
export CGO_ENABLED=0 GOWORK=off GOBIN=$out

echo "Building $* from source, once. On two cores the control plane takes about eight minutes," >&2
echo "and Helm and Prometheus a few more. With micromamba installed, they are downloaded in seconds." >&2

# Without these the programs call themselves v0.0.0, which Helm's kubeVersion check refuses.
version=$(go list -m -f '{{.Version}}' k8s.io/kubernetes)
IFS=. read -r major minor _ <<<"${version#v}"
ldflags="-s -w"
for package in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
  ldflags+=" -X $package.gitVersion=$version -X $package.gitMajor=$major -X $package.gitMinor=$minor"
done

for program in "$@"; do
  echo "  $program" >&2
  # Helm and Prometheus stay out of the module, where their newer dependencies would be forced on Kubernetes.
  case $program in
  etcd) go build -ldflags "-s -w" -o "$out/etcd" go.etcd.io/etcd/server/v3 ;;
  kube*) go build -ldflags "$ldflags" -o "$out/$program" "k8s.io/kubernetes/cmd/$program" ;;
  helm) go install helm.sh/helm/v3/cmd/helm@v3.22.1 ;;
  prometheus | promtool) go install -tags remove_all_sd "github.com/prometheus/prometheus/cmd/$program@v0.316.0" ;;
  *)
    echo "There is no recipe for $program." >&2
    exit 1
    ;;
  esac
done
echo "Built. To prefer these to packaged ones: CONTROL_PLANE_DIR=$out" >&2
