package dump

import (
	"fmt"
	"strings"
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// devicesCommand stands apart from dumpCommand, since kubectl prints nothing if the server lacks one of the kinds.
const devicesCommand = "kubectl get resourceslices,deviceclasses,resourceclaims,resourceclaimtemplates --all-namespaces -o json"

// finishDevices marks the kinds that the dump's pods show to have been left out.
func (r *reader) finishDevices() {
	used, claimed := false, false
	for pod := range r.Cluster.Pods() {
		if r.Cluster.UsesDevices(pod.Template) {
			used, claimed = true, claimed || (pod.HoldsRoom() && len(pod.DeviceClaims()) > 0)
		}
	}
	var lacking []string
	expect := func(kind cluster.Kind, expected bool) {
		if expected && !r.kinds[kind] {
			r.Cluster.Apply(&cluster.Unreadable{Kind: kind}, time.Time{})
			lacking = append(lacking, string(kind))
		}
	}
	expect(cluster.KindResourceSlice, used)
	expect(cluster.KindDeviceClass, used)
	expect(cluster.KindResourceClaim, claimed)
	if len(lacking) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the dump has no %s, so pods with devices are not moved; add the output of: %s", strings.Join(lacking, " or "), devicesCommand))
	}
}
