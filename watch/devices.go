package watch

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/cluster"
)

const withoutDevices = "devices are not predicted, so the pods that claim them stay"

var (
	deviceClasses = resource{cluster.KindDeviceClass, resourcev1.SchemeGroupVersion.WithResource("deviceclasses"), &resourcev1.DeviceClass{}, withoutDevices}
	// taintRules has the kind as Kubernetes 1.37, 1.36 and earlier releases serve it.
	taintRules = []resource{
		{cluster.KindDeviceTaintRule, resourcev1.SchemeGroupVersion.WithResource("devicetaintrules"), &resourcev1.DeviceTaintRule{}, withoutDevices},
		{cluster.KindDeviceTaintRule, resourcev1beta2.SchemeGroupVersion.WithResource("devicetaintrules"), &resourcev1beta2.DeviceTaintRule{}, withoutDevices},
		{cluster.KindDeviceTaintRule, resourcev1alpha3.SchemeGroupVersion.WithResource("devicetaintrules"), &resourcev1alpha3.DeviceTaintRule{}, withoutDevices},
	}
	// allocationResources is what it takes, beside the classes, to allocate devices.
	allocationResources = []resource{
		{cluster.KindResourceSlice, resourcev1.SchemeGroupVersion.WithResource("resourceslices"), &resourcev1.ResourceSlice{}, withoutDevices},
		{cluster.KindResourceClaim, resourcev1.SchemeGroupVersion.WithResource("resourceclaims"), &resourcev1.ResourceClaim{}, withoutDevices},
		{cluster.KindClaimTemplate, resourcev1.SchemeGroupVersion.WithResource("resourceclaimtemplates"), &resourcev1.ResourceClaimTemplate{}, withoutDevices},
		taintRules[0],
	}
)

// deviceUse reads the kinds of dynamic resource allocation once pods need them. An extended resource
// most often comes from a device plugin, so it gets only the classes read, until one of them backs it.
type deviceUse struct {
	watch func(resource)

	mu                sync.Mutex
	classes, all      bool
	requested, backed map[corev1.ResourceName]bool
}

func newDeviceUse(watch func(resource)) *deviceUse {
	return &deviceUse{watch: watch, requested: map[corev1.ResourceName]bool{}, backed: map[corev1.ResourceName]bool{}}
}

// notice must hear of each pod and class before the model does.
func (d *deviceUse) notice(update cluster.Update) {
	switch update := update.(type) {
	case *cluster.Pod:
		if update.MayUseDevices() {
			d.noticePod(update)
		}
	case *cluster.DeviceClass:
		d.noticeClass(update)
	}
}

func (d *deviceUse) noticePod(pod *cluster.Pod) {
	d.mu.Lock()
	defer d.mu.Unlock()
	used := len(pod.DeviceClaims()) > 0
	for _, amount := range pod.Requests.Extended {
		if amount.MayBeDevices() {
			d.requested[amount.Name], used = true, used || d.backed[amount.Name]
		}
	}
	if used {
		d.watchAll()
	}
	if !d.classes {
		d.classes = true
		d.watch(deviceClasses)
	}
}

func (d *deviceUse) noticeClass(class *cluster.DeviceClass) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range class.Resources() {
		if d.backed[name] = true; d.requested[name] {
			d.watchAll()
		}
	}
}

func (d *deviceUse) watchAll() {
	if !d.all {
		d.all = true
		for _, r := range allocationResources {
			d.watch(r)
		}
	}
}

// needs is false for the classes while nothing says that devices are in use. A missing permission is no loss then.
func (d *deviceUse) needs(r resource) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.all || r.kind != cluster.KindDeviceClass
}

// versions lists the versions in which a server may have the kind, newest first.
func (r resource) versions() []resource {
	if r.kind == cluster.KindDeviceTaintRule {
		return taintRules
	}
	return []resource{r}
}

// older returns the next version to try.
func (r resource) older() (resource, bool) {
	versions := r.versions()
	next := slices.IndexFunc(versions, func(v resource) bool { return v.api == r.api }) + 1
	return versions[next%len(versions)], next < len(versions)
}

// unlessUnserved turns a 403 for a device kind that the server lacks into a 404. A server authorizes a request before it routes it.
func (r resource) unlessUnserved(ctx context.Context, client kubernetes.Interface, err error) error {
	if r.group() != resourcev1.GroupName || !apierrors.IsForbidden(err) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	var served metav1.APIResourceList
	text, failure := client.CoreV1().RESTClient().Get().AbsPath("apis", r.group(), r.api.Version).SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsNotFound(failure) || (failure == nil && json.Unmarshal(text, &served) == nil &&
		!slices.ContainsFunc(served.APIResources, func(s metav1.APIResource) bool { return s.Name == r.name() })) {
		return apierrors.NewNotFound(r.api.GroupResource(), "")
	}
	return err
}
