// Package e2e tests the reseat binary on a real control plane, under the shipped ServiceAccount and with the policy in
// the shipped ConfigMap.
package e2e

import (
	"testing"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

var (
	// steady never loses a node, however busy the machine is.
	steady = scenario.NewPool(1, cluster.Options{NodeGracePeriod: 10 * time.Minute})
	// fragile is for the tests that stop a kubelet or need frequent heartbeats.
	fragile = scenario.NewPool(1, cluster.Options{NodeGracePeriod: 10 * time.Second})
	// surging has the permission to patch pods.
	surging = scenario.NewPool(1, cluster.Options{NodeGracePeriod: 10 * time.Minute}, scenario.Surge)
	// steering has the webhook too.
	steering = scenario.NewPool(1, cluster.Options{NodeGracePeriod: 10 * time.Minute}, scenario.Surge, scenario.Steer)
	// tainting has DeviceTaintRules, which are an alpha feature of Kubernetes 1.34.
	tainting = scenario.NewPool(1, cluster.Options{
		NodeGracePeriod: 10 * time.Minute, APIServerFlags: []string{"--feature-gates=DRADeviceTaints=true", "--runtime-config=resource.k8s.io/v1alpha3=true"},
	})
)

func TestMain(m *testing.M) { scenario.Main(m, steady, fragile, surging, steering, tainting) }
