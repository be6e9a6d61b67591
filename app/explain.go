package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/report"
)

func newExplainCommand(cluster *connection) *cobra.Command {
	r := &reportFlags{cluster: cluster}
	var namespace string
	cmd := &cobra.Command{
		Use:   "explain KIND/NAME",
		Short: "Say why a pod is or is not evicted, or where it went",
		Long: `Say what becomes of a pod, or of the pods of a node or a workload, and what Reseat has moved.

` + reportHelp,
		Example: `  reseat explain pod web-7d4b9-x2k8p -n shop
  reseat explain deployment/web -n shop
  reseat explain node worker-2`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return r.completeWorkloads(cmd, args, namespace, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			subject := podmove.ParseSubject(strings.Join(args, "/"))
			if subject.Kind == "" || subject.Name == "" || strings.Contains(subject.Name, "/") {
				return errors.New("say what to explain: 'reseat explain pod NAME' or 'reseat explain node NAME', or a workload such as deployment/NAME")
			}
			return r.explain(cmd, cmp.Or(namespace, r.namespace()), subject)
		},
	}
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "its `NAMESPACE` (default: the kubeconfig context's)")
	complete(cmd, "namespace", r.completeNamespaces)
	r.addFlags(cmd)
	cmd.AddCommand(newExplainPodCommand(cluster), newExplainNodeCommand(cluster))
	return cmd
}

func (r *reportFlags) explain(cmd *cobra.Command, namespace string, subject podmove.Subject) error {
	return r.ask(cmd, func(ctx context.Context, in *report.Input) (answer, error) {
		if subject.Is("Node") {
			return report.Analyse(in).ExplainNode(ctx, subject.Name)
		}
		if r.readHistory(ctx, in, namespace); subject.Is("Pod") {
			return report.Analyse(in).ExplainPod(ctx, namespace, subject.Name)
		}
		return report.Analyse(in).ExplainWorkload(ctx, namespace, subject)
	})
}

func newExplainPodCommand(cluster *connection) *cobra.Command {
	r := &reportFlags{cluster: cluster}
	var namespace string
	cmd := &cobra.Command{
		Use:     "pod [NAMESPACE/]NAME",
		Aliases: []string{"pods", "po"},
		Short:   "Give each strategy's and each check's answer for one pod",
		Long: `Say whether a pod would be evicted. Give each strategy's answer, every check that refuses,
until when, the setting that would change it, and the nodes that were ruled out.
For a pod that Reseat has moved, say when, why and where to.

` + reportHelp,
		Example: `  # Ask why a pod stays, under the installed policy
  reseat explain pod web-7d4b9-x2k8p -n shop

  # Ask whether another policy would move it
  reseat explain pod shop/web-7d4b9-x2k8p --policy-config-file policy.yaml

  # Ask of a dump, as it was when it was taken
  reseat explain pod shop/web-7d4b9-x2k8p -f dump.json --at 2026-03-01T22:00:00Z`,
		Args: oneName("pod"),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return r.completePods(cmd, args, namespace, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			pod, err := podName(args[0], namespace)
			if err != nil {
				return err
			}
			return r.explain(cmd, cmp.Or(pod.Namespace, r.namespace()), podmove.Subject{Kind: "pod", Name: pod.Name})
		},
	}
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "the pod's `NAMESPACE` (default: the kubeconfig context's)")
	complete(cmd, "namespace", r.completeNamespaces)
	r.addFlags(cmd)
	return cmd
}

func newExplainNodeCommand(cluster *connection) *cobra.Command {
	r := &reportFlags{cluster: cluster}
	cmd := &cobra.Command{
		Use:     "node NAME",
		Aliases: []string{"nodes", "no"},
		Short:   "Give a node's state and what becomes of each of its pods",
		Long: `Give a node's taints and load, whether it can be a destination, and what becomes of each of its pods.

` + reportHelp,
		Example: `  # Ask why a tainted node still has pods
  reseat explain node worker-2

  # List the pods that are held there, for a script
  reseat explain node worker-2 -o json | jq -r '.pods[] | select(.outcome == "Held") | .pod'`,
		Args:              oneName("node"),
		ValidArgsFunction: r.completeNodes,
		RunE: func(cmd *cobra.Command, args []string) error {
			return r.explain(cmd, "", podmove.Subject{Kind: "node", Name: args[0]})
		},
	}
	r.addFlags(cmd)
	return cmd
}

func oneName(kind string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return fmt.Errorf("name one %s\nSee '%s --help'", kind, cmd.CommandPath())
		}
		return nil
	}
}

// podName leaves the namespace empty when neither the argument nor the flag has one.
func podName(argument, namespace string) (objectName, error) {
	var pod objectName
	if !strings.Contains(argument, "/") {
		pod.Namespace, pod.Name = namespace, argument
		return pod, nil
	}
	if err := pod.Set(argument); err != nil {
		return pod, fmt.Errorf("pod %q: %w, or NAME", argument, err)
	}
	if namespace != "" && namespace != pod.Namespace {
		return pod, fmt.Errorf("pod %q is not in the namespace %q that -n names", argument, namespace)
	}
	return pod, nil
}
