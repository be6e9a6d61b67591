package cluster

import (
	"hash/maphash"
	"time"
)

// UsageSource names a supply of usage samples: a Prometheus query, or MetricsAPI.
type UsageSource string

// MetricsAPI is the metrics.k8s.io API. No PromQL query looks like it.
const MetricsAPI UsageSource = "metrics.k8s.io"

// Usage is one source's latest samples. A stale sample is left out.
type Usage struct {
	update
	Source UsageSource
	Nodes  map[string]Sample
	// Pods is empty for Prometheus.
	Pods map[PodKey]PodSample
}

// PodKey identifies a pod in a Usage. It is a hash, since the names would be most of a Usage's memory.
// Among 150,000 pods, the chance that any two share one is below one in a billion.
type PodKey uint64

var podKeySeed = maphash.MakeSeed()

// PodKeyOf returns a pod's key, which holds for this process only.
func PodKeyOf(namespace, name string) PodKey {
	return PodKey(maphash.Comparable(podKeySeed, [2]string{namespace, name}))
}

// Sample is a node's measured load.
type Sample struct {
	// At is the start of the time that the sample covers.
	At time.Time
	// CPU in millicores and Memory in bytes come from the metrics API.
	CPU, Memory int64
	// Ratio, from 0 to 1, comes from Prometheus.
	Ratio float64
}

// PodSample is a pod's measured load, in millicores and bytes.
type PodSample struct{ CPU, Memory int64 }

// Ref implements Object.
func (u *Usage) Ref() Ref { return Ref{Kind: KindUsage, Name: string(u.Source)} }
