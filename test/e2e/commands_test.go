package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"sync"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/test/scenario"
)

// output is what a command has written so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// command is a command of the binary, run by the administrator.
type command struct {
	*exec.Cmd
	s        *environment
	out, err output
}

func (s *environment) reseat(args ...string) *command {
	s.T.Helper()
	c := &command{Cmd: exec.CommandContext(s.Ctx, scenario.Binary(), args...), s: s}
	c.Env, c.Stdout, c.Stderr = s.Environ(), &c.out, &c.err
	s.Must(c.Start())
	return c
}

// await waits until it has printed these words.
func (c *command) await(words ...string) *command {
	c.s.T.Helper()
	c.s.Until(func() error { return scenario.Lacks(c.out.String()+c.err.String(), words...) })
	return c
}

// want waits for its end, and returns its standard output.
func (c *command) want(code int, words ...string) string {
	c.s.T.Helper()
	_ = c.Wait() // the code says more
	all := c.out.String() + c.err.String()
	if err := scenario.Lacks(all, words...); err != nil || c.ProcessState.ExitCode() != code {
		c.s.T.Fatalf("reseat %q: got exit code %d, want %d; %v\n%s", c.Args[1:], c.ProcessState.ExitCode(), code, err, all)
	}
	c.s.T.Logf("reseat %q:\n%s", c.Args[1:], all)
	return c.out.String()
}

// awaitPodMoves waits until exactly n PodMoves have this phase.
func (s *environment) awaitPodMoves(n int, phase decision.Phase) (found []podmove.PodMove) {
	s.T.Helper()
	s.Until(func() error {
		var list podmove.List
		s.Must(json.Unmarshal([]byte(s.kubectl("get", "podmoves", "-A", "-o", "json")), &list))
		if found = slices.DeleteFunc(slices.Clone(list.Items), func(m podmove.PodMove) bool { return m.Status.Phase != phase }); len(found) != n {
			return fmt.Errorf("%d PodMoves are %s, want %d: %+v", len(found), phase, n, list.Items)
		}
		return nil
	})
	return found
}
