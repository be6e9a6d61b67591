// Package browser tests the page in Chromium.
package browser

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// patience bounds each wait for the page.
const patience = time.Minute

var (
	chromium string
	clusters = scenario.NewPool(1, cluster.Options{NodeGracePeriod: 10 * time.Minute})
)

func TestMain(m *testing.M) {
	path, err := exec.Command("../../hack/chromium.sh").Output()
	if chromium = strings.TrimSpace(string(path)); err != nil {
		fmt.Println("Skipped the browser tests: there is no Chromium.")
		return
	}
	scenario.Main(m, clusters)
}

// serve runs reseat ui, with no kubeconfig but one that args may name.
func serve(t *testing.T, args ...string) (address string, stop func()) {
	t.Helper()
	cmd := exec.Command(scenario.Binary(), append([]string{"ui", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, t.Output()
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	stop = sync.OnceFunc(func() {
		must(t, cmd.Process.Signal(os.Interrupt))
		must(t, cmd.Wait())
	})
	t.Cleanup(stop)
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(strings.TrimPrefix(line, "The page is at ")), stop
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tab is an open page. Its methods end the test on an error, and so does a script's fault or a breach of the content security policy.
type tab struct {
	t    *testing.T
	page *rod.Page
	mu   sync.Mutex
	// requests has the URL of each request that the page has made.
	requests []string
}

func open(t *testing.T, address string) *tab {
	t.Helper()
	process := launcher.New().Bin(chromium).Leakless(false).NoSandbox(os.Geteuid() == 0).Set("disable-gpu").Set("disable-component-update")
	control, err := process.Launch()
	must(t, err)
	browser := rod.New().ControlURL(control)
	must(t, browser.Connect())
	page, err := browser.Page(proto.TargetCreateTarget{})
	must(t, err)
	b := &tab{t: t, page: page}
	var faults []string
	note := func(list *[]string, text string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		*list = append(*list, text)
	}
	go page.EachEvent(
		func(e *proto.RuntimeExceptionThrown) { note(&faults, e.ExceptionDetails.Exception.Description) },
		func(e *proto.NetworkRequestWillBeSent) { note(&b.requests, e.Request.URL) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				note(&faults, e.Entry.Text)
			}
		},
	)()
	t.Cleanup(func() {
		must(t, browser.Close())
		process.Cleanup()
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(faults) > 0 {
			t.Errorf("the page had faults: %q", faults)
		}
	})
	b.visit(address)
	return b
}

func (b *tab) visit(address string) {
	b.t.Helper()
	must(b.t, b.page.Navigate(address))
	b.says("#tabs", "Map")
}

// await waits until a script's list of strings is as wanted.
func (b *tab) await(what string, good func([]string) bool, script string, args ...any) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	defer cancel()
	must(b.t, cluster.Until(ctx, func(context.Context) error {
		result, err := b.page.Eval(script, args...)
		var got []string
		if err == nil {
			err = result.Value.Unmarshal(&got)
		}
		if err == nil && !good(got) {
			err = fmt.Errorf("want %s, got %q", what, got)
		}
		return err
	}))
}

// says waits until the text of the elements has each phrase, and none that starts with "!".
func (b *tab) says(selector string, phrases ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%q in %s", phrases, selector), func(texts []string) bool {
		return !slices.ContainsFunc(phrases, func(phrase string) bool {
			bare, unwanted := strings.CutPrefix(phrase, "!")
			return strings.Contains(strings.Join(texts, "\n"), bare) == unwanted
		})
	}, `s => [...document.querySelectorAll(s)].map(e => e.innerText ?? e.textContent)`, selector)
}

// has waits until the elements have these values of an attribute, in any order.
func (b *tab) has(selector, attribute string, want ...string) {
	b.t.Helper()
	slices.Sort(want)
	b.await(fmt.Sprintf("%s=%q for %s", attribute, want, selector), func(got []string) bool { return slices.Equal(got, want) },
		`(s, a) => [...document.querySelectorAll(s)].map(e => e.getAttribute(a)).sort()`, selector, attribute)
}

// lines waits for the lines on the map, each as the nodes under its two ends.
func (b *tab) lines(want ...string) {
	b.t.Helper()
	slices.Sort(want)
	b.await(fmt.Sprintf("the lines %q", want), func(got []string) bool { return slices.Equal(got, want) }, `() => {
		const origin = document.querySelector('.map').getBoundingClientRect();
		const nodeAt = ({x, y}) => [...document.querySelectorAll('.node')].find(node => {
			const box = node.getBoundingClientRect();
			return box.left < origin.x + x && origin.x + x < box.right && box.top < origin.y + y && origin.y + y < box.bottom;
		})?.firstChild.dataset.node;
		return [...document.querySelectorAll('.routes .route')].map(line =>
			nodeAt(line.getPointAtLength(0)) + '>' + nodeAt(line.getPointAtLength(line.getTotalLength())) + ' ' + line.classList[1]).sort();
	}`)
}

func (b *tab) element(selector string) *rod.Element {
	b.t.Helper()
	element, err := b.page.Timeout(patience).Element(selector)
	must(b.t, err)
	return element
}

// click tries again if a redraw takes the element away.
func (b *tab) click(selector string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	defer cancel()
	must(b.t, cluster.Until(ctx, func(context.Context) error {
		return b.element(selector).Timeout(5*time.Second).Click(proto.InputMouseButtonLeft, 1)
	}))
}

func (b *tab) fill(selector, text string) {
	b.t.Helper()
	must(b.t, b.element(selector).SelectAllText())
	must(b.t, b.element(selector).Input(text))
}

func (b *tab) press(keys ...input.Key) {
	b.t.Helper()
	must(b.t, b.page.Keyboard.Type(keys...))
}

func (b *tab) address() string {
	b.t.Helper()
	info, err := b.page.Info()
	must(b.t, err)
	return info.URL
}
