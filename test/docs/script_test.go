package docs

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// step is a block of a page: commands to run, or a policy to save.
type step struct {
	command string
	// shows has the lines that the command must print. … stands for any text.
	shows  []string
	policy string
}

var fence = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```")

// stepsOf takes a sh block whole, and a console block a command at a time.
func stepsOf(t *testing.T, path string) (steps []step) {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range fence.FindAllStringSubmatch(string(page), -1) {
		body := strings.ReplaceAll("\n"+block[3], "\n"+block[1], "\n")
		switch block[2] {
		case "sh":
			steps = append(steps, step{command: body})
		case "console":
			for _, part := range strings.Split(body, "\n$ ")[1:] {
				lines := strings.Split(strings.TrimSpace(part), "\n")
				steps = append(steps, step{command: lines[0], shows: lines[1:]})
			}
		case "yaml":
			if strings.HasPrefix(body, "\napiVersion: descheduler/") {
				steps = append(steps, step{policy: body})
			}
		default:
			t.Errorf("%s has a block that is not sh, console or yaml, so nothing checks it:%s", path, body)
		}
	}
	return steps
}

// varying is what differs from run to run: the end of a pod's name, a time, a port.
var varying = regexp.MustCompile(`-6d4b9-\w{5}|\d{4}-\d\d-\d\dT[\d:]+Z|127\.0\.0\.1:\d+`)

func plain(text string) string {
	return strings.Join(strings.Fields(varying.ReplaceAllString(text, "*")), " ")
}

// check returns the first line that the output lacks.
func (s step) check(output string) error {
	for _, line := range s.shows {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(plain(line)), "…", ".*")
		if !regexp.MustCompile(pattern).MatchString(plain(output)) {
			return fmt.Errorf("it does not print %q, but:\n%s", line, output)
		}
	}
	return nil
}

// onlyReads reports whether the command can be run again and again, until the cluster has caught up with the page.
func (s step) onlyReads() bool {
	return regexp.MustCompile(`^(reseat (plan|status|explain|history)|kubectl .*\b(get|logs|describe)\b)`).MatchString(s.command)
}

func TestOutputIsCompared(t *testing.T) {
	s := step{shows: []string{"  1  shop/web-6d4b9-x2k8p  a → b", "Plan: …eviction."}}
	for output, want := range map[string]bool{
		"1 shop/web-6d4b9-abcde a → b\nPlan: 1 eviction.": true,
		"1 shop/web-6d4b9-abcde a → c\nPlan: 1 eviction.": false,
		"1 shop/web-6d4b9-abcde a → b":                    false,
	} {
		if err := s.check(output); (err == nil) != want {
			t.Errorf("%q: %v", output, err)
		}
	}
}
