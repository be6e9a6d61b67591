package watch

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/reseat/reseat/internal/protolist"
)

// unread names, by Go type, the bulky fields that no decision reads. They are most
// of a pod, so cutting them out of the bytes is several times cheaper than decoding them.
var unread = map[string][]string{
	"ObjectMeta":                {"ManagedFields"},
	"Container":                 {"Command", "Args", "Env", "EnvFrom", "VolumeMounts", "LivenessProbe", "ReadinessProbe", "StartupProbe", "Lifecycle", "SecurityContext"},
	"ContainerStatus":           {"Image", "ImageID", "ContainerID", "VolumeMounts", "User", "LastTerminationState"},
	"VolumeSource":              {"Projected", "ConfigMap", "Secret", "DownwardAPI"},
	"PodSpec":                   {"SecurityContext", "EphemeralContainers"},
	"PodStatus":                 {"HostIP", "HostIPs", "PodIP", "PodIPs", "Message"},
	"NodeStatus":                {"Addresses", "VolumesInUse", "VolumesAttached", "RuntimeHandlers"},
	"NodeCondition":             {"LastHeartbeatTime", "Reason", "Message"},
	"DeploymentSpec":            {"Template", "Selector"},
	"ReplicaSetSpec":            {"Template", "Selector"},
	"StatefulSetSpec":           {"Template", "Selector", "VolumeClaimTemplates"},
	"DaemonSetSpec":             {"Template", "Selector"},
	"JobSpec":                   {"Template", "Selector"},
	"CronJobSpec":               {"JobTemplate"},
	"ReplicationControllerSpec": {"Template"},
}

// pruner says, by field number, what to do with a protobuf message's fields. One that it lacks is kept.
type pruner []pruneRule

type pruneRule struct {
	drop   bool
	inside pruner
}

// newPruner reads the field numbers from an API type's tags. It is nil where there is nothing to drop.
func newPruner(t reflect.Type) pruner {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var p pruner
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("protobuf"), ",")
		if len(tag) < 2 {
			continue
		}
		number, err := strconv.Atoi(tag[1])
		rule := pruneRule{drop: slices.Contains(unread[t.Name()], field.Name)}
		if !rule.drop {
			rule.inside = newPruner(field.Type)
		}
		if err == nil && (rule.drop || rule.inside != nil) {
			p = append(p, make(pruner, max(0, number+1-len(p)))...)
			p[number] = rule
		}
	}
	return p
}

// prune appends the message to out, without the fields that are dropped.
func (p pruner) prune(out, message []byte) ([]byte, error) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, protolist.ErrMalformed
		}
		field := message[:size]
		message = message[size:]
		var rule pruneRule
		if int(number) < len(p) {
			rule = p[number]
		}
		switch {
		case rule.drop:
		case rule.inside == nil || kind != protowire.BytesType:
			out = append(out, field...)
		default:
			tagSize := protowire.SizeTag(number)
			inner, _ := protowire.ConsumeBytes(field[tagSize:])
			out = append(out, field[:tagSize]...)
			start := len(out)
			var err error
			if out, err = rule.inside.prune(out, inner); err != nil {
				return nil, err
			}
			var length [10]byte
			out = slices.Insert(out, start, protowire.AppendVarint(length[:0], uint64(len(out)-start))...)
		}
	}
	return out, nil
}
