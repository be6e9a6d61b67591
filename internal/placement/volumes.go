package placement

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// volume is one of the new pod's volumes: an existing one, or one that its class will make.
type volume struct {
	claim    string
	driver   string
	existing *cluster.Volume
	class    *cluster.StorageClass
}

type volumes []volume

// findVolumes also says why the list is incomplete, if it is.
func findVolumes(c *cluster.Cluster, t *cluster.Template) (found volumes, unknown string) {
	for _, name := range t.Claims {
		claim, bound := boundVolume(c, t.Namespace, name)
		switch {
		case claim == nil || (bound == nil && claim.Volume != ""):
			return found, fmt.Sprintf("volume %s cannot be read, so it may tie the pod to its node", name)
		case claim.Deleting:
			return found, fmt.Sprintf("volume %s is being deleted, so a replacement could not mount it", name)
		case bound == nil:
			return found, fmt.Sprintf("volume %s is not bound", name)
		}
		if !slices.ContainsFunc(found, func(v volume) bool { return v.existing == bound }) {
			found = append(found, volume{claim: name, driver: bound.Driver, existing: bound})
		}
	}
	for _, ephemeral := range t.Ephemeral {
		classes := cluster.In[*cluster.StorageClass](c, cluster.KindStorageClass, "")
		// Several may be marked as the default.
		for _, class := range slices.SortedFunc(classes, func(a, b *cluster.StorageClass) int { return cmp.Compare(a.Name, b.Name) }) {
			if class.Name == ephemeral.Class || (ephemeral.Class == "" && class.Default) {
				found = append(found, volume{claim: ephemeral.Name, driver: class.Driver, class: class})
			}
		}
	}
	return found, ""
}

func boundVolume(c *cluster.Cluster, namespace, name string) (*cluster.Claim, *cluster.Volume) {
	claim := cluster.Find[*cluster.Claim](c, cluster.KindClaim, namespace, name)
	if claim == nil {
		return nil, nil
	}
	return claim, cluster.Find[*cluster.Volume](c, cluster.KindVolume, "", claim.Volume)
}

// unreachable returns the first volume that a pod on the node could not mount.
func (vs volumes) unreachable(node *cluster.Node) *volume {
	for i, v := range vs {
		if (v.existing != nil && !v.existing.Reaches(node)) || (v.class != nil && !v.class.Reaches(node)) {
			return &vs[i]
		}
	}
	return nil
}

func (v *volume) where() string {
	if v.existing != nil {
		return fmt.Sprintf("volume %s's %s", v.claim, v.existing.Where)
	}
	return fmt.Sprintf("the topologies of volume %s's storage class %s", v.claim, v.class.Name)
}

// overLimit names a driver whose attach limit the new pod would break.
func (vs volumes) overLimit(c *cluster.Cluster, node *cluster.NodeInfo) string {
	if len(vs) == 0 {
		return ""
	}
	limits := cluster.Find[*cluster.CSINode](c, cluster.KindCSINode, "", node.Name)
	if limits == nil || len(limits.Limits) == 0 {
		return ""
	}
	attached, count := attachedTo(c, node)
	for _, v := range vs {
		if limit, limited := limits.Limits[v.driver]; limited && !attached[v.existing] {
			if count[v.driver]++; count[v.driver] > limit {
				return v.driver
			}
		}
	}
	return ""
}

func attachedTo(c *cluster.Cluster, node *cluster.NodeInfo) (attached map[*cluster.Volume]bool, perDriver map[string]int) {
	attached, perDriver = map[*cluster.Volume]bool{}, map[string]int{}
	attach := func(namespace, claim string) {
		if _, bound := boundVolume(c, namespace, claim); bound != nil && !attached[bound] {
			attached[bound] = true
			perDriver[bound.Driver]++
		}
	}
	for _, pod := range node.Pods {
		if !pod.HoldsRoom() {
			continue
		}
		for _, claim := range pod.Claims {
			attach(pod.Namespace, claim)
		}
		for _, ephemeral := range pod.Ephemeral {
			attach(pod.Namespace, pod.Name+"-"+ephemeral.Name)
		}
	}
	return attached, perDriver
}

// Pin says how its volumes tie a pod to its own node, however much room there were elsewhere.
func (cycle *CycleState) Pin(pod *cluster.Pod) string {
	c := cycle.placer.Cluster
	for _, name := range pod.Claims {
		if claim, _ := boundVolume(c, pod.Namespace, name); claim == nil || !claim.SingleNode {
			continue
		}
		var sharers []string
		for _, other := range c.PodsOn(pod.NodeName) {
			if other.UID != pod.UID && other.Movable() && other.Namespace == pod.Namespace && slices.Contains(other.Claims, name) {
				sharers = append(sharers, other.Key())
			}
		}
		if len(sharers) > 0 {
			return fmt.Sprintf("ReadWriteOnce volume %s is shared with %s, which keeps it on node %s", name, slices.Min(sharers), pod.NodeName)
		}
	}
	var blocking *volume
	for _, node := range c.Nodes() {
		if node.Name != pod.NodeName {
			if blocking = cycle.volumes.unreachable(node.Node); blocking == nil {
				return ""
			}
		}
	}
	if blocking == nil {
		return ""
	}
	return "every other node is outside " + blocking.where()
}
