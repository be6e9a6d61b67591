package survey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/deploy"
	"github.com/reseat/reseat/internal/expression"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/policysource"
)

func (s *survey) readPolicyAndLedger(ctx context.Context) error {
	text, err := s.policyText(ctx)
	if err != nil {
		return err
	}
	saved := s.readLedger(ctx)
	var problems policy.Problems
	if s.Policy, problems = policy.Load(text); s.Policy != nil {
		for _, problem := range problems {
			s.warn("%s: %s", s.PolicyFrom, problem)
		}
		return nil
	}
	// After a bad edit the controller keeps its last good policy, so that is the one that explains it.
	if s.Policy, _ = policy.Load(saved.Policy); s.Policy == nil || s.installed == nil {
		return fmt.Errorf("the policy in %s is not valid:\n%w", s.PolicyFrom, problems.Err())
	}
	s.warn("the policy in %s is not valid, so the controller keeps its last good one: %s", s.PolicyFrom, problems.Errors()[0])
	s.PolicyFrom = "the last good one, in " + s.LedgerFrom
	return nil
}

func (s *survey) policyText(ctx context.Context) (text []byte, err error) {
	switch {
	case s.PolicyFile != "":
		s.PolicyFrom = s.PolicyFile
		return s.policyFile()
	case s.ConfigMap.Name == "":
		if s.installed, err = findInstalled(ctx, s.configMaps); s.OrShipped && errors.Is(err, errNotInstalled) {
			s.PolicyFrom = "the chart's default, as none is installed"
			return deploy.ChartPolicy, nil
		}
	default:
		if s.installed, err = s.configMaps.get(ctx, s.ConfigMap); err == nil && s.installed == nil {
			err = fmt.Errorf("there is no ConfigMap %s in %s", s.ConfigMap, s.configMaps)
		}
	}
	if err != nil {
		return nil, err
	}
	s.PolicyFrom, s.PauseReason = "ConfigMap "+nameOf(s.installed).String(), policysource.WhyPaused(s.installed)
	s.Paused = s.PauseReason != ""
	text, ok := policyIn(s.installed)
	if !ok {
		return nil, fmt.Errorf("%s has no key %s", s.PolicyFrom, policy.ConfigMapKey)
	}
	return text, nil
}

// policyFile reads the file once, since it may be a pipe.
func (s *survey) policyFile() ([]byte, error) {
	if s.file == nil {
		s.file = sync.OnceValues(func() ([]byte, error) { return readFile(s.PolicyFile) })
	}
	return s.file()
}

// expressionsInFile leaves the file's faults to readPolicyAndLedger.
func (s *survey) expressionsInFile() expression.Set {
	if s.PolicyFile == "" {
		return nil
	}
	text, _ := s.policyFile()
	if p, _ := policy.Load(text); p != nil {
		return p.Expressions
	}
	return nil
}

// readFile stops one byte past the limit, which is enough for Load to refuse the file.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, policy.MaxSize+1))
}

func policyIn(configMap *corev1.ConfigMap) ([]byte, bool) {
	if text, ok := configMap.Data[policy.ConfigMapKey]; ok {
		return []byte(text), true
	}
	text, ok := configMap.BinaryData[policy.ConfigMapKey]
	return text, ok
}

// readLedger never fails: an answer without the ledger is still worth having.
func (s *survey) readLedger(ctx context.Context) ledger.Contents {
	var name types.NamespacedName
	if s.Ledger != nil {
		name = *s.Ledger
	} else if s.installed != nil {
		name = ledger.NameFor(nameOf(s.installed))
	}
	if name.Name == "" {
		return ledger.Contents{}
	}
	const effect = "so the controller's caps, back-offs and evictions in flight are left out"
	var contents ledger.Contents
	configMap, err := s.configMaps.get(ctx, name)
	if configMap != nil {
		contents, err = ledger.Decode(configMap)
	}
	switch s.LedgerFrom = "ConfigMap " + name.String(); {
	case err != nil:
		s.warn("the ledger %s cannot be read, %s: %v", name, effect, err)
	case configMap != nil:
		s.Saved = &contents.Snapshot
	case s.Ledger != nil: // one that was not asked for is absent before Reseat has run
		s.warn("there is no ledger %s in %s, %s", name, s.configMaps, effect)
	}
	return contents
}
