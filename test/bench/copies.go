package main

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// variants is the period with which the apps' constraints, requests and replicas repeat.
const variants = 60

// originalOf returns the app that this one is stored as a copy of, or itself if the API server creates it.
// The API server would take an hour to create the singles of 5,000 nodes.
func (f *fleet) originalOf(i int) int {
	first := 0
	if f.shape != singles {
		return i
	} else if !f.apps[i].intolerant {
		first = f.appIn[f.size]
	}
	return first + (i-first)%variants
}

// copyApp stores an app's Deployment, ReplicaSet and pods as copies of its original's, with the API server's defaults and
// managed fields. Each text is replaced by one of the same length, which leaves the protobuf valid.
func (f *fleet) copyApp(ctx context.Context, i int) error {
	from, to := f.apps[f.originalOf(i)], &f.apps[i]
	to.deployment, to.replicaSet = uuid.NewUUID(), from.replicaSet.DeepCopy()
	to.replicaSet.Name, to.replicaSet.UID = to.name()+"-"+to.hash(), uuid.NewUUID()
	renamer := strings.NewReplacer(
		digest(from.name()), digest(to.name()), from.hash(), to.hash(), from.name(), to.name(), from.namespace(), to.namespace(),
		imageID(from.index), imageID(to.index), imageRepo(from.index), imageRepo(to.index),
		string(from.deployment), string(to.deployment), string(from.replicaSet.UID), string(to.replicaSet.UID),
	)
	read := func(key []byte) ([]byte, error) {
		value, err := f.store.read(ctx, key)
		return []byte(renamer.Replace(string(value))), err
	}
	for resource, name := range map[string]string{"deployments": from.name(), "replicasets": from.replicaSet.Name} {
		value, err := read(storeKey(resource, from.namespace(), name))
		if err == nil {
			err = f.store.write(ctx, storeKey(resource, to.namespace(), renamer.Replace(name)), value)
		}
		if err != nil {
			return err
		}
	}
	value, err := read(storeKey("pods", from.namespace(), f.slots[from.firstSlot].name))
	if err != nil {
		return err
	}
	var pod corev1.Pod
	if err := runtime.DecodeInto(f.store.codec, value, &pod); err != nil {
		return err
	}
	return f.storeSiblings(ctx, &pod, to.firstSlot, to.firstSlot+to.replicas)
}

// storeSiblings fills the slots from first to before end with copies of a pod.
func (f *fleet) storeSiblings(ctx context.Context, of *corev1.Pod, first, end int) error {
	for slot := first; slot < end; slot++ {
		pod := sibling(of, slot, slot%f.size)
		f.slots[slot] = occupant{pod.Name, pod.UID}
		if err := f.store.put(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}
