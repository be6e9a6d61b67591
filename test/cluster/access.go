package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Access is one identity's way to the API server, in the three forms that callers need.
type Access struct {
	// Config and Client have no client-side rate limit.
	Config *rest.Config
	Client kubernetes.Interface
	// Kubeconfig is the path of a file.
	Kubeconfig string
}

// ServiceAccount returns the access of an existing ServiceAccount, with a token that is valid for a week.
func (c *Cluster) ServiceAccount(ctx context.Context, namespace, name string) (Access, error) {
	const week = 7 * 24 * 60 * 60
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(week))}}
	reply, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return Access{}, fmt.Errorf("requesting a token for %s/%s: %w", namespace, name, err)
	}
	return c.newAccess(c.Config.Host, reply.Status.Token)
}

func (c *Cluster) newAccess(server, token string) (Access, error) {
	const name = "reseat-test"
	path := filepath.Join(c.Dir, "kubeconfig-"+rand.Text()[:8])
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: c.credentials.certPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
	if err != nil {
		return Access{}, err
	}
	config := &rest.Config{
		Host:            server,
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.credentials.certPEM},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return Access{}, err
	}
	return Access{Config: config, Client: client, Kubeconfig: path}, nil
}
