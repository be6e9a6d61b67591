package release

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)(?: (\S+))?  .*?(?:\(default ([^()]+)\))?$`)
	commandLine = regexp.MustCompile(`(?m)^  (\S+)`)
)

// section returns the lines under a heading of a command's help.
func section(help, heading string) string {
	_, rest, _ := strings.Cut(help, "\n"+heading+":\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return lines
}

// describeCommand reads the help of a command and of all below it.
func describeCommand(t *testing.T, got facts, path ...string) {
	t.Helper()
	help, command := reseat(t, slices.Concat(path, []string{"--help"})...), strings.TrimSpace("reseat "+strings.Join(path, " "))
	for alias := range strings.FieldsSeq(strings.ReplaceAll(section(help, "Aliases"), ",", "")) {
		got.add("%s is also called %s", command, alias)
	}
	for _, match := range flagLine.FindAllStringSubmatch(section(help, "Flags")+"\n"+section(help, "Global Flags"), -1) {
		shorthand, name, kind, byDefault := match[1], match[2], cmp.Or(match[3], "bool"), cmp.Or(match[4], "none")
		got.add("%s %s %s, default %s", command, name, kind, byDefault)
		if shorthand != "" {
			got.add("%s %s is also %s", command, name, shorthand)
		}
	}
	for _, match := range commandLine.FindAllStringSubmatch(section(help, "Available Commands"), -1) {
		if match[1] != "help" {
			describeCommand(t, got, slices.Concat(path, match[1:])...)
		}
	}
}

func TestCommandsAndFlags(t *testing.T) {
	got := facts{}
	describeCommand(t, got)
	wantPinned(t, "flags.txt", got)
}

// No help shows upstream's ignored flags, nor that the bare command takes the flags of run.
func TestFlagsThatHelpDoesNotShow(t *testing.T) {
	args := strings.Fields(read(t, "testdata/hidden-flags.txt"))
	values := map[string]string{"bool": "true", "int": "1", "float32": "1.5", "duration": "1s"}
	for _, match := range regexp.MustCompile(`(?m)^reseat run (--\S+) (\S+),`).FindAllStringSubmatch(read(t, pinPath("flags.txt")), -1) {
		args = append(args, match[1]+"="+cmp.Or(values[match[2]], "a/b"))
	}
	if !slices.Contains(args, "--help=true") {
		t.Fatal("without --help, these flags would start the controller")
	}
	for _, command := range [][]string{nil, {"run"}} {
		if help := reseat(t, slices.Concat(command, args)...); !strings.Contains(help, "Usage:") {
			t.Errorf("reseat %s printed %q", command, help)
		}
	}
}

func TestVersionLine(t *testing.T) {
	if got := reseat(t, "version"); !regexp.MustCompile(`^reseat \S+ \(go.+, \w+/\w+\)\n`).MatchString(got) {
		t.Errorf("got %q, want the version, Go's version and the platform", got)
	}
}
