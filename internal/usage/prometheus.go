package usage

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheusv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"
	tokenSecretKey    = "prometheusAuthToken"
	// prometheusWindow is taken for the time that a result covers, which Prometheus does not tell.
	// It is the usual range of a rate, and how far back Prometheus looks for a sample.
	prometheusWindow = 5 * time.Minute
)

// prometheusReader runs an instant query. It reads the token and the authority anew each time, so both can rotate.
type prometheusReader struct {
	server     *rest.Config
	config     Config
	accountDir string
}

func (r prometheusReader) read(ctx context.Context, into *cluster.Usage) ([]string, error) {
	address, err := url.Parse(r.config.PrometheusURL)
	if err != nil {
		return nil, err
	}
	token, err := r.token(ctx)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: r.roots()}}
	defer transport.CloseIdleConnections()
	client, err := api.NewClient(api.Config{Address: address.String(), RoundTripper: bearer{token, address, transport}})
	if err != nil {
		return nil, err
	}
	value, _, _, err := prometheusv1.NewAPI(client).Query(ctx, string(into.Source), time.Time{})
	if err != nil {
		return nil, fmt.Errorf("querying %s: %w", address.Redacted(), err)
	}
	vector, ok := value.(model.Vector)
	if !ok {
		return nil, errors.New("the query does not give an instant vector")
	}
	if len(vector) == 0 {
		return nil, errors.New("the query matches no series")
	}
	return addVector(into, vector), nil
}

func addVector(usage *cluster.Usage, vector model.Vector) (skipped []string) {
	series := map[model.LabelValue]int{}
	for _, sample := range vector {
		series[sample.Metric[model.InstanceLabel]]++
	}
	for _, sample := range vector {
		node, ratio := sample.Metric[model.InstanceLabel], float64(sample.Value)
		switch {
		case node == "":
			skipped = append(skipped, fmt.Sprintf("%s has no instance label", sample.Metric))
		case series[node] > 1:
			skipped = append(skipped, fmt.Sprintf("instance %s has %d series, not one", node, series[node]))
		case sample.Histogram != nil:
			skipped = append(skipped, fmt.Sprintf("instance %s has a histogram, not a number", node))
		case ratio >= 0 && ratio <= 1 && !staleSample(sample.Timestamp.Time()):
			usage.Nodes[string(node)] = cluster.Sample{At: sample.Timestamp.Time().Add(-prometheusWindow), Ratio: ratio}
		default:
			skipped = append(skipped, fmt.Sprintf("instance %s has %v at %s, not a recent value from 0 to 1",
				node, ratio, sample.Timestamp.Time().UTC().Format(time.RFC3339)))
		}
	}
	return skipped
}

func (r prometheusReader) token(ctx context.Context) (string, error) {
	name := r.config.TokenSecret
	if name == nil {
		token, err := os.ReadFile(filepath.Join(r.accountDir, "token"))
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		return strings.TrimSpace(string(token)), err
	}
	client, err := corev1client.NewForConfig(r.server)
	if err != nil {
		return "", err
	}
	secret, err := client.Secrets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		return "", fmt.Errorf(`cannot read Secret %s without the RBAC rule {apiGroups: [""], resources: [secrets], verbs: [get]} in its namespace: %w`, name, err)
	}
	if err != nil {
		return "", fmt.Errorf("reading Secret %s: %w", name, err)
	}
	token := strings.TrimSpace(string(secret.Data[tokenSecretKey]))
	if token == "" {
		return "", fmt.Errorf("the Secret %s has no key %s", name, tokenSecretKey)
	}
	return token, nil
}

func (r prometheusReader) roots() *x509.CertPool {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if authority, err := os.ReadFile(filepath.Join(r.accountDir, "ca.crt")); err == nil {
		roots.AppendCertsFromPEM(authority)
	}
	return roots
}

// bearer adds the token to requests for one origin, so that a redirect cannot carry it elsewhere.
type bearer struct {
	token  string
	origin *url.URL
	next   http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if b.token != "" && request.URL.Scheme == b.origin.Scheme && request.URL.Host == b.origin.Host &&
		request.Header.Get("Authorization") == "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.next.RoundTrip(request)
}
