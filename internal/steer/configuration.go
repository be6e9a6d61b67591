package steer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/evict"
)

// labelProbe is on the Event whose dry-run creation shows that the API server reaches the webhook.
const labelProbe = "reseat/probe"

// Webhooks is what a configuration holds. The chart has the same, with its Service.
func Webhooks(client registrationv1.WebhookClientConfig, ownNamespace string) []registrationv1.MutatingWebhook {
	webhook := func(name, group, resource string) registrationv1.MutatingWebhook {
		return registrationv1.MutatingWebhook{
			Name: name, ClientConfig: client, AdmissionReviewVersions: []string{"v1"},
			FailurePolicy: new(registrationv1.Ignore), TimeoutSeconds: new(int32(2)), SideEffects: new(registrationv1.SideEffectClassNoneOnDryRun),
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{resource}},
			}},
		}
	}
	pods, probe := webhook("steer.reseat.github.io", "", "pods"), webhook("probe.reseat.github.io", "events.k8s.io", "events")
	skipped := slices.Compact(slices.DeleteFunc([]string{metav1.NamespaceSystem, ownNamespace}, func(name string) bool { return name == "" }))
	pods.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: skipped},
	}}
	pods.MatchConditions = []registrationv1.MatchCondition{{Name: "replaceable", Expression: "has(object.metadata.ownerReferences) && !has(object.spec.nodeName)"}}
	probe.ObjectSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: labelProbe, Operator: metav1.LabelSelectorOpExists}}}
	return []registrationv1.MutatingWebhook{pods, probe}
}

func (o *Options) configurationName() string {
	if o.URL != "" {
		return evict.LocalWebhook
	}
	return o.Configuration
}

// configure points the API server at this process: it trusts its certificate, and reaches it and no other replica.
func (w *Webhook) configure(ctx context.Context) error {
	configurations := w.client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	configuration, err := configurations.Get(ctx, w.configurationName(), metav1.GetOptions{})
	create := apierrors.IsNotFound(err) && w.URL != ""
	if create {
		configuration = &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: w.configurationName()}}
	} else if err != nil {
		return err
	}
	if w.URL != "" && !w.leadsHere(configuration) {
		configuration.Webhooks = Webhooks(registrationv1.WebhookClientConfig{URL: &w.URL}, w.Self.Namespace)
	}
	if len(configuration.Webhooks) == 0 {
		return fmt.Errorf("MutatingWebhookConfiguration %s has no webhook", configuration.Name)
	}
	target := configuration.Webhooks[0].ClientConfig
	bundle, err := w.certificate.bundleFor(hostOf(target))
	if err != nil {
		return err
	}
	stale := false
	for i := range configuration.Webhooks {
		own := &configuration.Webhooks[i].ClientConfig
		stale, own.CABundle = stale || !bytes.Equal(own.CABundle, bundle), bundle
	}
	switch {
	case create:
		_, err = configurations.Create(ctx, configuration, metav1.CreateOptions{})
	case stale:
		_, err = configurations.Update(ctx, configuration, metav1.UpdateOptions{})
	}
	if err != nil || target.Service == nil {
		return err
	}
	if w.Self.Namespace == "" {
		return errors.New("the webhook's Service cannot lead to a process outside a pod; use --webhook-url")
	}
	w.labelled = true
	return evict.LabelLeaderPod(ctx, w.client, w.Self, true)
}

func (w *Webhook) leadsHere(configuration *registrationv1.MutatingWebhookConfiguration) bool {
	return len(configuration.Webhooks) > 0 && configuration.Webhooks[0].ClientConfig.URL != nil && *configuration.Webhooks[0].ClientConfig.URL == w.URL
}

// unconfigure undoes what would send the API server to a process that no longer leads.
func (w *Webhook) unconfigure(ctx context.Context) error {
	if w.labelled {
		w.labelled = false
		return evict.LabelLeaderPod(ctx, w.client, w.Self, false)
	}
	if w.URL == "" {
		return nil
	}
	configurations := w.client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	configuration, err := configurations.Get(ctx, w.configurationName(), metav1.GetOptions{})
	if err != nil || !w.leadsHere(configuration) {
		return err
	}
	return configurations.Delete(ctx, configuration.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &configuration.ResourceVersion}})
}

// hostOf is the name that the API server checks the certificate against.
func hostOf(target registrationv1.WebhookClientConfig) string {
	if target.Service != nil {
		return target.Service.Name + "." + target.Service.Namespace + ".svc"
	}
	address, _ := url.Parse(*target.URL) // the API server, or the flag, has checked it
	return address.Hostname()
}
