package app

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reseat/reseat/internal/podmove"
)

// The client's own limit only has to stay out of the way: safety paces the evictions.
const (
	defaultQPS   = 200
	defaultBurst = 400
)

// connection is how every command finds its cluster.
type connection struct {
	kubeconfig, context string
	qps                 float32
	burst               int
}

func (c *connection) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, then ~/.kube/config, then the pod's service account)")
	flags.StringVar(&c.context, "context", "", "kubeconfig context")
}

// flags repeats those that were given, so that a suggested command reaches the same cluster.
func (c *connection) flags() (text string) {
	if c.kubeconfig != "" {
		text += " --kubeconfig " + c.kubeconfig
	}
	if c.context != "" {
		text += " --context " + c.context
	}
	return text
}

func (c *connection) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = c.kubeconfig, nil
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.context})
}

func (c *connection) connect() (*rest.Config, kubernetes.Interface, error) {
	config, err := c.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, nil, errors.New("no cluster found: pass --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config.UserAgent = "reseat/" + currentVersion()
	config.QPS, config.Burst = defaultQPS, defaultBurst
	if c.qps != 0 {
		config.QPS = c.qps
	}
	if c.burst != 0 {
		config.Burst = c.burst
	}
	typed := rest.CopyConfig(config)
	typed.ContentType, typed.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	typed.DisableCompression = true // it costs the API server more than it saves on a cluster's network
	client, err := kubernetes.NewForConfig(typed)
	return config, client, err
}

func (c *connection) podMoves() (podmove.Client, error) {
	config, _, err := c.connect()
	if err != nil {
		return podmove.Client{}, err
	}
	return podmove.NewClient(config)
}

// objectName is a flag of the form NAMESPACE/NAME.
type objectName struct{ types.NamespacedName }

func (n *objectName) Type() string { return "NAMESPACE/NAME" }

func (n *objectName) String() string {
	if n.Name == "" {
		return ""
	}
	return n.NamespacedName.String()
}

func (n *objectName) Set(value string) error {
	namespace, name, _ := strings.Cut(value, "/")
	if value != "" && (namespace == "" || name == "" || strings.Contains(name, "/")) {
		return errors.New("want NAMESPACE/NAME")
	}
	n.Namespace, n.Name = namespace, name
	return nil
}
