package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// selfSigned reads Reseat's routes on loopback.
var selfSigned = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

// metrics maps each series, with its labels, to its value.
type metrics map[string]float64

func scrape(ctx context.Context, url string) (metrics, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := selfSigned.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	found := metrics{}
	for line := range strings.Lines(string(body)) {
		if i := strings.LastIndexByte(line, ' '); i > 0 && line[0] != '#' && err == nil {
			found[line[:i]], err = strconv.ParseFloat(strings.TrimSpace(line[i:]), 64)
		}
	}
	for _, g := range gauges {
		if _, ok := found[g.series]; !ok && g.series != "" && err == nil {
			err = fmt.Errorf("/metrics lacks %s", g.series)
		}
	}
	return found, err
}

// gauges are what must stay flat: the late median may exceed the early one by a quarter, plus the slack.
var gauges = [...]struct {
	name string
	// series is empty for the number of series.
	series      string
	unit, slack float64
}{
	// The collector aims at twice what it last found alive.
	{"live heap, MiB", "go_memstats_next_gc_bytes", 2 << 20, 0.5},
	{"goroutines", "go_goroutines", 1, 5},
	{"timers", "reseat_timers", 1, 7},
	{"waiting keys", "reseat_waiting_keys", 1, 7},
	{"metric series", "", 1, 20},
}

type sample [len(gauges)]float64

func (m metrics) sample() (s sample) {
	for i, g := range gauges {
		if s[i] = m[g.series] / g.unit; g.series == "" {
			s[i] = float64(len(m))
		}
	}
	return s
}

// growth compares the second fifth of the run, when all is warm, with the last.
func growth(samples []sample) []result {
	fifth := len(samples) / 5
	var results []result
	for i, g := range gauges {
		early, late := median(samples[fifth:2*fifth], i), median(samples[len(samples)-fifth:], i)
		limit := 1.25*early + g.slack
		var medians []float64
		for part := range slices.Chunk(samples[len(samples)-5*fifth:], fifth) {
			medians = append(medians, median(part, i))
		}
		r := result{check: g.name, seen: fmt.Sprintf("%.4g by fifths of the run; limit %.4g", medians, limit)}
		if late > limit {
			r.err = errors.New(r.seen)
		}
		results = append(results, r)
	}
	return results
}

func median(samples []sample, gauge int) float64 {
	var values []float64
	for _, s := range samples {
		values = append(values, s[gauge])
	}
	slices.Sort(values)
	return values[len(values)/2]
}
