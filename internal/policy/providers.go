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

// readProviders also checks that each plugin that reads usage has its provider.
func (k *providerKeys) readProviders(r *report, root *node, plugins []plugin) *Prometheus {
	var prometheus *Prometheus
	provided := map[string]bool{}
	queried := slices.ContainsFunc(plugins, func(p plugin) bool { return providerOf(p.usageSource()) == prometheusMetrics })
	for i, provider := range k.MetricsProviders {
		at := root.get("metricsProviders").item(i)
		switch source := provider.Source; {
		case source != kubernetesMetrics && source != prometheusMetrics:
			r.warn(at.get("source"), "%s", notOneOf(source, []string{kubernetesMetrics, prometheusMetrics}))
		case provided[source]:
			r.fail(at.get("source"), "%s is listed twice", source)
		case source == prometheusMetrics:
			prometheus = provider.Prometheus.read(r, at.get("prometheus"), queried)
		}
		provided[provider.Source] = true
	}
	if k.MetricsCollector.Enabled {
		if provided[kubernetesMetrics] {
			r.fail(root.get("metricsCollector", "enabled"), "is the old form of the %s provider; keep only one", kubernetesMetrics)
		}
		provided[kubernetesMetrics] = true
	}
	for _, plugin := range plugins {
		if source := providerOf(plugin.usageSource()); source != "" && !provided[source] {
			r.fail(plugin.args.get("metricsUtilization"), "needs a top-level metricsProviders entry with source: %s", source)
		}
	}
	return prometheus
}

// read never repeats the URL in a message, since it may hold a password.
func (b *prometheusBlock) read(r *report, at *node, queried bool) *Prometheus {
	const advice = "must be a URL such as http://prometheus.monitoring:9090"
	address, err := url.Parse(b.URL)
	switch {
	case err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https"):
	case err != nil || b.URL == "" || queried:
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
