package scenario

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// selfSigned reads Reseat's routes on loopback, where the certificate is made in memory.
var selfSigned = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}

// Request asks one of Reseat's routes.
func (r *Reseat) Request(method, route string) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(r.s.Ctx, method, r.URL+route, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := selfSigned.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

// AwaitRoute waits until a route answers with this status, and with each of these lines in its body.
func (r *Reseat) AwaitRoute(route string, want int, lines ...string) {
	r.s.T.Helper()
	r.s.Until(func() error {
		status, body, err := r.Request(http.MethodGet, route)
		if err != nil {
			return err
		}
		if status != want {
			return fmt.Errorf("%s answers %d, want %d", route, status, want)
		}
		for _, line := range lines {
			if !strings.Contains(body, "\n"+line+"\n") {
				return fmt.Errorf("%s lacks the line %q", route, line)
			}
		}
		return nil
	})
}

// Metric sums the series of a metric that have these labels, each given as name="value".
func (r *Reseat) Metric(name string, labels ...string) float64 {
	r.s.T.Helper()
	_, body, err := r.Request(http.MethodGet, "/metrics")
	r.s.Must(err)
	var sum float64
	for line := range strings.SplitSeq(body, "\n") {
		series, value, _ := strings.Cut(line, " ")
		if family, _, _ := strings.Cut(series, "{"); family == name && Lacks(series, labels...) == nil {
			number, err := strconv.ParseFloat(value, 64)
			r.s.Must(err)
			sum += number
		}
	}
	return sum
}

// AwaitMetric waits until Metric has this value.
func (r *Reseat) AwaitMetric(want float64, name string, labels ...string) {
	r.s.T.Helper()
	r.s.Until(func() error {
		if got := r.Metric(name, labels...); got != want {
			return fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return nil
	})
}
