package app

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const mainArgsEnv = "RESEAT_TEST_MAIN_ARGS"

func TestAnInterruptEndsACommandThatWaitsForStandardInput(t *testing.T) {
	if args := os.Getenv(mainArgsEnv); args != "" {
		os.Args = strings.Fields("reseat " + args)
		Main(Options{})
		return
	}
	for _, args := range []string{"plan -f -", "explain node n1 -f -", "status -f -", "validate -"} {
		t.Run(args, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAnInterruptEndsACommandThatWaitsForStandardInput$", "-test.timeout=2m")
			cmd.Env = append(os.Environ(), mainArgsEnv+"="+args, "KUBECONFIG="+os.DevNull)
			var stderr bytes.Buffer
			cmd.Stderr = &stderr
			stdin, err := cmd.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			// This is more than a pipe holds, so the command has begun to read. The pipe then stays open.
			if _, err := stdin.Write(bytes.Repeat([]byte("\n"), 256<<10)); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Process.Signal(os.Interrupt); err != nil {
				t.Fatal(err)
			}
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted || stderr.Len() > 0 {
				t.Errorf("it ended with %v and wrote %.300q, want exit status %d and nothing", cmd.ProcessState, &stderr, exitInterrupted)
			}
		})
	}
}
