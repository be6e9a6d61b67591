package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"
)

// Claim is a PersistentVolumeClaim.
type Claim struct {
	update
	Namespace, Name string
	Class           string
	// Volume is empty until the claim is bound.
	Volume string
	// SingleNode is set when only one node at a time can mount it.
	SingleNode bool
	Deleting   bool
}

// Ref implements Object.
func (c *Claim) Ref() Ref { return Ref{KindClaim, c.Namespace, c.Name} }

// NewClaim trims a claim.
func NewClaim(in *corev1.PersistentVolumeClaim) *Claim {
	modes := in.Spec.AccessModes
	return &Claim{
		Namespace: intern(in.Namespace), Name: in.Name,
		Class:      intern(volume.GetPersistentVolumeClaimClass(in)),
		Volume:     in.Spec.VolumeName,
		SingleNode: !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany),
		Deleting:   in.DeletionTimestamp != nil,
	}
}

// Volume is a PersistentVolume.
type Volume struct {
	update
	Name string
	// Driver is the CSI driver whose attach limit the volume counts against.
	Driver string
	// Where describes the nodes that can reach the volume, such as "zone eu-1a".
	Where    string
	affinity *nodeaffinity.LazyErrorNodeSelector
	zones    []zoneLabel
}

type zoneLabel struct {
	key, stableKey string
	values         []string
}

// zoneKeys pairs each topology label with its stable name.
var zoneKeys = [][2]string{
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
}

// Ref implements Object.
func (v *Volume) Ref() Ref { return Ref{Kind: KindVolume, Name: v.Name} }

// NewVolume trims a volume.
func NewVolume(in *corev1.PersistentVolume) *Volume {
	v := &Volume{Name: in.Name, Driver: intern(driverOf(&in.Spec.PersistentVolumeSource))}
	var where []string
	describe := func(key string, values []string) {
		where = append(where, key[strings.LastIndex(key, "/")+1:]+" "+strings.Join(values, " or "))
	}
	if affinity := in.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		v.affinity = nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
		for _, term := range affinity.Required.NodeSelectorTerms {
			for _, expression := range term.MatchExpressions {
				if expression.Operator == corev1.NodeSelectorOpIn {
					describe(expression.Key, expression.Values)
				}
			}
		}
	}
	for _, keys := range zoneKeys {
		if value := in.Labels[keys[0]]; value != "" {
			values := strings.Split(value, "__")
			v.zones = append(v.zones, zoneLabel{keys[0], keys[1], values})
			describe(keys[0], values)
		}
	}
	if v.Where = intern(strings.Join(slices.Compact(where), ", ")); v.Where == "" {
		v.Where = "node affinity"
	}
	return v
}

// driverOf also names the drivers that the in-tree cloud disks were migrated to.
func driverOf(source *corev1.PersistentVolumeSource) string {
	switch {
	case source.CSI != nil:
		return source.CSI.Driver
	case source.AWSElasticBlockStore != nil:
		return "ebs.csi.aws.com"
	case source.GCEPersistentDisk != nil:
		return "pd.csi.storage.gke.io"
	case source.AzureDisk != nil:
		return "disk.csi.azure.com"
	case source.Cinder != nil:
		return "cinder.csi.openstack.org"
	}
	return ""
}

// Reaches reports whether a pod on the node can mount the volume.
func (v *Volume) Reaches(node *Node) bool {
	if v.affinity != nil {
		if matches, _ := v.affinity.Match(node.api); !matches {
			return false
		}
	}
	// The scheduler applies zone labels only to nodes that have some.
	if len(v.zones) == 0 || !slices.ContainsFunc(zoneKeys, func(keys [2]string) bool { return node.Labels.Has(keys[0]) }) {
		return true
	}
	for _, zone := range v.zones {
		value, ok := node.Labels[zone.key]
		if !ok {
			value = node.Labels[zone.stableKey]
		}
		if !slices.Contains(zone.values, value) {
			return false
		}
	}
	return true
}

// StorageClass says where new volumes can be made.
type StorageClass struct {
	update
	Name       string
	Driver     string
	Default    bool
	topologies []corev1.TopologySelectorTerm
}

// Ref implements Object.
func (s *StorageClass) Ref() Ref { return Ref{Kind: KindStorageClass, Name: s.Name} }

// NewStorageClass trims a class.
func NewStorageClass(in *storagev1.StorageClass) *StorageClass {
	return &StorageClass{
		Name: in.Name, Driver: in.Provisioner, topologies: in.AllowedTopologies,
		Default: in.Annotations["storageclass.kubernetes.io/is-default-class"] == "true",
	}
}

// Reaches reports whether the class can make a volume for the node.
func (s *StorageClass) Reaches(node *Node) bool {
	return len(s.topologies) == 0 || slices.ContainsFunc(s.topologies, func(term corev1.TopologySelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool {
			return !slices.Contains(e.Values, node.Labels[e.Key])
		})
	})
}

// CSINode is a node's attach limits.
type CSINode struct {
	update
	Name string
	// Limits is keyed by driver.
	Limits map[string]int
}

// Ref implements Object.
func (c *CSINode) Ref() Ref { return Ref{Kind: KindCSINode, Name: c.Name} }

// NewCSINode trims a CSINode.
func NewCSINode(in *storagev1.CSINode) *CSINode {
	node := &CSINode{Name: intern(in.Name)}
	for _, driver := range in.Spec.Drivers {
		if driver.Allocatable != nil && driver.Allocatable.Count != nil {
			if node.Limits == nil {
				node.Limits = map[string]int{}
			}
			node.Limits[intern(driver.Name)] = int(*driver.Allocatable.Count)
		}
	}
	return node
}
