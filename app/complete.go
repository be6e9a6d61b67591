package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/reseat/reseat/internal/dump"
	"github.com/reseat/reseat/internal/policy"
)

// completionTimeout keeps a cluster that does not answer from holding up the shell.
const completionTimeout = 3 * time.Second

// complete panics for a flag that does not exist, which every test of the command line would show.
func complete(cmd *cobra.Command, flag string, values cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, values); err != nil {
		panic(err)
	}
}

func (r *reportFlags) completePods(cmd *cobra.Command, args []string, namespace, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	prefix := ""
	if before, _, qualified := strings.Cut(typed, "/"); qualified {
		namespace, prefix = before, before+"/"
	} else if namespace == "" {
		namespace = r.namespace()
	}
	names := r.names(cmd.Context(), "pods", namespace)
	for i := range names {
		names[i] = prefix + names[i]
	}
	return completions(names, typed)
}

func (r *reportFlags) completeNodes(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completions(r.names(cmd.Context(), "nodes", ""), typed)
}

func (r *reportFlags) completeNamespaces(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completions(r.names(cmd.Context(), "namespaces", ""), typed)
}

// completeWorkloads offers the commonest kinds. Any other can still be typed.
func (r *reportFlags) completeWorkloads(cmd *cobra.Command, args []string, namespace, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 || len(r.dumps) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, kind := range []string{"deployment", "statefulset"} {
		if !strings.HasPrefix(typed, kind) && !strings.HasPrefix(kind, typed) {
			continue
		}
		for _, name := range r.cluster.names(cmd.Context(), appsv1.SchemeGroupVersion.WithResource(kind+"s"), cmp.Or(namespace, r.namespace())) {
			names = append(names, kind+"/"+name)
		}
	}
	return completions(names, typed)
}

func completions(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) || policy.Printable(name) != name })
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// names lists the pods, nodes or namespaces.
func (r *reportFlags) names(ctx context.Context, resource, namespace string) []string {
	if len(r.dumps) > 0 {
		return r.dumpedNames(resource, namespace)
	}
	return r.cluster.names(ctx, schema.GroupVersionResource{Version: "v1", Resource: resource}, namespace)
}

// names offers nothing after an error, since a completion has nowhere to report one.
func (c *connection) names(ctx context.Context, resource schema.GroupVersionResource, namespace string) []string {
	config, _, err := c.connect()
	if err != nil {
		return nil
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	list, err := client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

func (r *reportFlags) dumpedNames(resource, namespace string) []string {
	contents, err := dump.Read(r.dumps, strings.NewReader(""), nil)
	if err != nil {
		return nil
	}
	var names []string
	if resource == "nodes" {
		for _, node := range contents.Cluster.Nodes() {
			names = append(names, node.Name)
		}
		return names
	}
	for pod := range contents.Cluster.Pods() {
		if resource == "namespaces" {
			names = append(names, pod.Namespace)
		} else if pod.Namespace == namespace {
			names = append(names, pod.Name)
		}
	}
	return names
}
