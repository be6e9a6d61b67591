package policy

import (
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/strategies"
)

const (
	kubernetesMetrics = "KubernetesMetrics"
	prometheusMetrics = "Prometheus"
)

type providerKeys struct {
	MetricsProviders []struct {
		Source     string          `json:"source"`
		Prometheus prometheusBlock `json:"prometheus"`
	} `json:"metricsProviders"`
	MetricsCollector struct {
		Enabled bool `json:"enabled"`
	} `json:"metricsCollector"`
}

type prometheusBlock struct {
	URL       string `json:"url"`
	AuthToken *struct {
		SecretReference struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"secretReference"`
	} `json:"authToken"`
}

// readProviders also returns the plugins that can run. Upstream loads one that lacks its provider, and skips it each cycle.
func (k *providerKeys) readProviders(r *report, root *node, plugins []plugin) (*Prometheus, []plugin) {
	var prometheus *Prometheus
	provided := map[string]bool{}
	for i, provider := range k.MetricsProviders {
		at := root.get("metricsProviders").item(i)
		switch source := provider.Source; {
		case source != kubernetesMetrics && source != prometheusMetrics:
			r.warn(at.get("source"), "%s", notOneOf(source, []string{kubernetesMetrics, prometheusMetrics}))
		case provided[source]:
			r.fail(at.get("source"), "%s is listed twice", source)
		case source == prometheusMetrics:
			prometheus = provider.Prometheus.read(r, at.get("prometheus"))
		}
		provided[provider.Source] = true
	}
	if k.MetricsCollector.Enabled {
		if provided[kubernetesMetrics] {
			r.fail(root.get("metricsCollector", "enabled"), "is the old form of the %s provider; keep only one", kubernetesMetrics)
		}
		provided[kubernetesMetrics] = true
	}
	provided[prometheusMetrics] = prometheus != nil
	return prometheus, slices.DeleteFunc(plugins, func(p plugin) bool { return !p.checkProvider(r, provided) })
}

func (p plugin) checkProvider(r *report, provided map[string]bool) bool {
	at, source := p.args.get("metricsUtilization"), providerOf(p.usageSource())
	switch {
	case source == "":
		return true
	case source == prometheusMetrics && at.get("source").text != prometheusMetrics:
		r.warn(at, "%s does not run, as it has no valid source", p.ID.Name)
	case !provided[source]:
		r.warn(at, "%s does not run, as it needs a working top-level metricsProviders entry with source: %s", p.ID.Name, source)
	default:
		return true
	}
	return false
}

// read returns nil for a URL that cannot be queried. It never repeats the URL in a message, since it may hold a password.
func (b *prometheusBlock) read(r *report, at *node) *Prometheus {
	const advice = "must be a URL such as http://prometheus.monitoring:9090"
	address, err := url.Parse(b.URL)
	usable := at.get("url").placeholder || (err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https"))
	switch {
	case usable:
	case err != nil || b.URL == "":
		r.fail(at.get("url"), advice)
	default:
		r.warn(at.get("url"), advice)
	}
	prometheus := &Prometheus{URL: b.URL}
	if b.AuthToken != nil {
		secret := types.NamespacedName(b.AuthToken.SecretReference)
		if secret.Namespace == "" || secret.Name == "" {
			r.fail(at.get("authToken", "secretReference"), "needs both the namespace and the name of a Secret")
		}
		prometheus.TokenSecret = &secret
	}
	if !usable {
		return nil
	}
	return prometheus
}

func providerOf(source cluster.UsageSource) string {
	switch source {
	case "":
		return ""
	case cluster.MetricsAPI:
		return kubernetesMetrics
	default:
		return prometheusMetrics
	}
}

func (s *Strategy) usageSource() cluster.UsageSource {
	if gauge, ok := s.Strategy.(strategies.Gauge); ok {
		return gauge.UsageSource()
	}
	return ""
}

// UsageSources lists, once each, the sources that the enabled strategies read.
func (p *Policy) UsageSources() []cluster.UsageSource {
	var sources []cluster.UsageSource
	for _, strategy := range p.Strategies {
		if source := strategy.usageSource(); source != "" && !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	return sources
}
