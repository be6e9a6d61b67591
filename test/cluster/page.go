package cluster

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// StartPage runs `reseat ui` as the administrator, on a free port of loopback, until the cluster stops. It returns the
// page's address. The context bounds only the start.
func (c *Cluster) StartPage(ctx context.Context, binary string, args ...string) (string, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return "", err
	}
	c.onStop(func() { _ = output.Close() })
	var stderr strings.Builder
	cmd := exec.Command(binary, append([]string{"ui", "--listen", "127.0.0.1:0", "--kubeconfig", c.Kubeconfig}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = c.Environ(), input, &stderr
	p, err := c.startProcess(cmd)
	_ = input.Close() // so that the read ends if the child does
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, p.kill)()
	line, _ := bufio.NewReader(output).ReadString('\n') // without a line there is no address, which the error tells
	if address, ok := strings.CutPrefix(strings.TrimSpace(line), "The page is at "); ok {
		return address, nil
	}
	p.kill()
	return "", fmt.Errorf("reseat ui printed no address (%s): %s", cmd.ProcessState, strings.TrimSpace(line+stderr.String()))
}
