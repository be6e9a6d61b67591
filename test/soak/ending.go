package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
)

// quiet is long enough for whatever waited for a time to have had its turn.
const quiet = longestWait + 10*time.Second

// conclude makes the checks that follow the churn, in order.
func (s *soak) conclude(ctx context.Context) []result {
	results := growth(s.samples)
	for _, c := range []struct {
		name  string
		check func(context.Context) (seen string, err error)
	}{
		{"comes to rest", s.comesToRest},
		{"nothing is missed", s.nothingIsMissed},
		{"no pod stays detached", s.noPodStaysDetached},
		{"no stale series", s.noStaleSeries},
		{"no orphaned taint", s.noOrphanedTaint},
		{"clean exit", func(ctx context.Context) (string, error) { return "on SIGTERM", s.reseat.Stop(ctx) }},
		{"promises", s.promisesKept},
	} {
		bounded, cancel := context.WithTimeout(ctx, patience)
		seen, err := c.check(bounded)
		cancel()
		results = append(results, result{c.name, seen, err})
	}
	return results
}

func (s *soak) comesToRest(ctx context.Context) (string, error) {
	if err := s.generator.recoverNode(ctx); err != nil {
		return "", err
	}
	began, before := time.Now(), s.referee.tally().evictions
	// The pods of a removed node go only with the pod garbage collector's next round, which is a change too.
	changed := began
	err := cluster.Until(ctx, func(ctx context.Context) error {
		time.Sleep(time.Second)
		pods, err := s.env.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil || (pod.Spec.NodeName != "" && !slices.Contains(s.generator.nodes, pod.Spec.NodeName)) {
				changed = time.Now()
				return fmt.Errorf("pod %s is still to go", pod.Name)
			}
		}
		if still := min(time.Since(changed), time.Since(s.referee.tally().lastAction)); still < quiet {
			return fmt.Errorf("it has been still for only %s", still.Truncate(time.Second))
		}
		return nil
	})
	return fmt.Sprintf("%d more evictions, then none for %s", s.referee.tally().evictions-before, quiet), err
}

// nothingIsMissed has a second process take a fresh look at the whole cluster.
func (s *soak) nothingIsMissed(ctx context.Context) (string, error) {
	fresh, err := s.installation.Start(cluster.ReseatOptions{Binary: s.binary, Args: []string{"--once", "--dry-run", "--leader-elect=false"}})
	if err != nil {
		return "", err
	}
	if code, err := fresh.Wait(ctx); err != nil || code != 0 || len(fresh.Lines(cluster.Message("Evaluated"))) == 0 {
		return "", errors.Join(err, fmt.Errorf("the dry run ended with code %d:\n%s", code, fresh))
	}
	missed := fresh.Lines(cluster.Message("Evicted pod"))
	for _, line := range missed {
		err = errors.Join(err, errors.New(line.Text))
	}
	return fmt.Sprintf("a fresh dry run would evict %d pods", len(missed)), err
}

func (s *soak) noPodStaysDetached(ctx context.Context) (string, error) {
	pods, err := s.env.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: detachedLabel})
	if err != nil {
		return "", err
	}
	for _, pod := range pods.Items {
		err = errors.Join(err, fmt.Errorf("pod %s is detached", pod.Name))
	}
	begun := len(s.reseat.Lines(cluster.Message("Pod detached")))
	if begun == 0 {
		err = errors.Join(err, errors.New("no pod surged, so nothing is shown"))
	}
	return fmt.Sprintf("%d surges, %d finished by an eviction, %d rolled back", begun, s.referee.tally().surged, len(s.reseat.Lines(cluster.Message("Surge rolled back")))), err
}

var placeLabel = regexp.MustCompile(`[{,](node|namespace)="([^"]+)"`)

func (s *soak) noStaleSeries(ctx context.Context) (string, error) {
	exists := slices.Clone(s.generator.nodes)
	for _, l := range s.generator.workloads {
		exists = append(exists, l.name)
	}
	found, err := scrape(ctx, s.reseat.URL)
	for series := range found {
		for _, label := range placeLabel.FindAllStringSubmatch(series, -1) {
			if !slices.Contains(exists, label[2]) {
				err = errors.Join(err, fmt.Errorf("%s outlives its %s", series, label[1]))
			}
		}
	}
	return fmt.Sprintf("%d series", len(found)), err
}

// noOrphanedTaint wants Reseat's taint only on emptied nodes, and on none once consolidation is off.
func (s *soak) noOrphanedTaint(ctx context.Context) (string, error) {
	tainted, err := s.consolidating(ctx)
	if err != nil {
		return "", err
	}
	seen := fmt.Sprintf("%d emptied nodes", len(tainted))
	pods, err := s.env.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Failed"})
	if err != nil {
		return seen, err
	}
	for _, pod := range pods.Items {
		if owner := metav1.GetControllerOf(&pod); slices.Contains(tainted, pod.Spec.NodeName) && (owner == nil || owner.Kind != "DaemonSet") {
			return seen, fmt.Errorf("node %s is tainted, and still has pod %s", pod.Spec.NodeName, pod.Name)
		}
	}
	if err := s.installation.SetPolicy(ctx, policyWithout(consolidation)); err != nil {
		return seen, err
	}
	return seen, cluster.Until(ctx, func(ctx context.Context) error {
		tainted, err := s.consolidating(ctx)
		if len(tainted) > 0 {
			return fmt.Errorf("with consolidation off, nodes %v are still tainted", tainted)
		}
		return err
	})
}

func (s *soak) consolidating(ctx context.Context) (names []string, err error) {
	nodes, err := s.env.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == "reseat/consolidating" }) {
			names = append(names, node.Name)
		}
	}
	return names, nil
}

func (s *soak) promisesKept(context.Context) (string, error) {
	t, err := s.referee.tally(), s.referee.verdict()
	if t.evictions == 0 {
		err = errors.Join(err, errors.New("nothing was evicted, so nothing is shown"))
	}
	return fmt.Sprintf("%d evictions held to protections, caps and the rate; %d to availability", t.evictions, t.judged), err
}
