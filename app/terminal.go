package app

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/reseat/reseat/internal/report"
)

const (
	// widest keeps sentences readable on a wide terminal.
	widest = 120
	// statusEvery is also how long work must take for a status line to appear at all.
	statusEvery = 500 * time.Millisecond
	eraseLine   = "\r\x1b[K"
)

// terminal reports whether out is a terminal that takes escape sequences, and its width.
func terminal(out io.Writer) (width int, ok bool) {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}

func styleFor(out io.Writer, all bool) report.Style {
	width, ok := terminal(out)
	return report.Style{Colour: ok && os.Getenv("NO_COLOR") == "", Width: min(width, widest), All: all}
}

// status is a line that tells of long work, on a terminal only.
type status struct {
	text atomic.Pointer[string]
	// stop erases the line. It may be called again.
	stop func()
	// erase makes way for a line of output. The next tick draws it again.
	erase func()
}

func showStatus(out io.Writer, text string) *status {
	s := &status{stop: func() {}, erase: func() {}}
	s.set(text)
	if _, ok := terminal(out); !ok {
		return s
	}
	s.erase = func() { fmt.Fprint(out, eraseLine) }
	var drawing sync.WaitGroup
	done := make(chan struct{})
	drawing.Go(func() { s.draw(out, done) })
	s.stop = sync.OnceFunc(func() {
		close(done)
		drawing.Wait()
	})
	return s
}

func (s *status) set(text string) { s.text.Store(&text) }

func (s *status) reading(objects int) { s.set(fmt.Sprintf("Reading: %d objects", objects)) }

func (s *status) draw(out io.Writer, done <-chan struct{}) {
	began, ticker := time.Now(), time.NewTicker(statusEvery)
	defer ticker.Stop()
	for erase := ""; ; erase = eraseLine {
		select {
		case <-ticker.C:
			fmt.Fprintf(out, "%s%s (%s)", eraseLine, *s.text.Load(), time.Since(began).Round(time.Second))
		case <-done:
			fmt.Fprint(out, erase)
			return
		}
	}
}
