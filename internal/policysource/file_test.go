package policysource

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func write(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }

// startFollowing returns a function that waits for the file's next state.
func startFollowing(t *testing.T, path string) func() PolicyText {
	states := make(chan PolicyText)
	var running sync.WaitGroup
	running.Go(func() { FollowFile(t.Context(), path, states) })
	t.Cleanup(running.Wait)
	return func() PolicyText {
		t.Helper()
		select {
		case state := <-states:
			return state
		case <-time.After(30 * time.Second):
			t.Fatal("nothing arrived")
			return PolicyText{}
		}
	}
}

// followPolicyFile returns a check of the next state, where "" is a missing file.
func followPolicyFile(t *testing.T, path string) func(want string) {
	next := startFollowing(t, path)
	return func(want string) {
		t.Helper()
		if got := next(); string(got.Text) != want || got.Missing != (want == "") || got.Err != nil {
			t.Fatalf("got %.40q, missing %v, error %v; want %.40q", got.Text, got.Missing, got.Err, want)
		}
	}
}

func TestPolicyFileFollowsEditors(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "conf")
	path := filepath.Join(dir, "policy.yaml")
	next := followPolicyFile(t, path)
	next("")
	must(t, os.Mkdir(dir, 0o700), write(path, "created"))
	next("created")
	must(t, write(path, "half"), write(path, "half and whole"))
	next("half and whole")
	must(t, write(path+"~", "renamed"), os.Rename(path+"~", path))
	next("renamed")
	must(t, os.RemoveAll(dir))
	next("")
	must(t, os.Mkdir(dir, 0o700), write(path, strings.Repeat("x", 2<<20)))
	next(strings.Repeat("x", 1<<20+1))
}

func TestPolicyFileFollowsTheKubelet(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	project := func(version, previous string) {
		must(t, os.Mkdir(in(".."+version), 0o700), write(in(".."+version+"/policy.yaml"), version),
			os.Symlink(".."+version, in("..data_tmp")), os.Rename(in("..data_tmp"), in("..data")), os.RemoveAll(in(".."+previous)))
	}
	project("one", "none")
	must(t, os.Symlink("..data/policy.yaml", in("policy.yaml")))
	next := followPolicyFile(t, in("policy.yaml"))
	next("one")
	project("two", "one")
	next("two")
	must(t, write(in("..two/policy.yaml"), "behind the link"))
	next("behind the link")
}

func TestPolicyThatIsNoFileIsAnError(t *testing.T) {
	next := startFollowing(t, t.TempDir())
	if got := next(); got.Err == nil {
		t.Errorf("got %+v for a folder", got)
	}
}

func TestPolicyIsNeverRepeated(t *testing.T) {
	states := make(chan PolicyText, 8)
	changes := NewChanges(states)
	for _, paused := range []bool{false, false, true, true} {
		changes.Offer(t.Context(), PolicyText{Text: []byte("same"), Paused: paused})
	}
	if len(states) != 2 {
		t.Errorf("%d states, want 2", len(states))
	}
}
