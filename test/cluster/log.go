package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// LogLine is one line of a program's output.
type LogLine struct {
	// Index is the line's position in the log, from 0.
	Index int
	// Time is when the line was read.
	Time time.Time
	Text string
	// Fields is nil unless the line is a JSON object.
	Fields map[string]any
}

// Field returns a field as text, or "" if it is absent.
func (l LogLine) Field(name string) string {
	value, ok := l.Fields[name]
	if !ok {
		return ""
	}
	return fmt.Sprint(value)
}

// Message matches the lines with this msg and these further fields, given as name, value, name, value.
func Message(msg string, fields ...string) func(LogLine) bool {
	if len(fields)%2 != 0 {
		panic("cluster.Message: a field has no value")
	}
	return func(line LogLine) bool {
		for pair := range slices.Chunk(fields, 2) {
			if line.Field(pair[0]) != pair[1] {
				return false
			}
		}
		return line.Field("msg") == msg
	}
}

// Log collects a program's output.
type Log struct {
	onLine func(LogLine)
	// complete is closed after the last line.
	complete chan struct{}

	mu    sync.Mutex
	lines []LogLine
	// grown is closed and replaced with each line.
	grown chan struct{}
}

func newLog(onLine func(LogLine)) *Log {
	return &Log{onLine: onLine, complete: make(chan struct{}), grown: make(chan struct{})}
}

// Lines returns the matching lines so far; all of them if matches is nil.
func (l *Log) Lines(matches func(LogLine) bool) []LogLine {
	lines, _ := l.snapshot()
	return slices.DeleteFunc(slices.Clone(lines), func(line LogLine) bool { return matches != nil && !matches(line) })
}

// Len is the number of lines so far, and so the Index of the next.
func (l *Log) Len() int {
	lines, _ := l.snapshot()
	return len(lines)
}

// String is the whole output so far.
func (l *Log) String() string {
	lines, _ := l.snapshot()
	return joinLines(lines)
}

// WaitFor returns the first matching line, past or future. It fails at once if the program ends without one.
func (l *Log) WaitFor(ctx context.Context, matches func(LogLine) bool) (LogLine, error) {
	return l.WaitFrom(ctx, 0, matches)
}

// WaitFrom is WaitFor among the lines from an index on.
func (l *Log) WaitFrom(ctx context.Context, index int, matches func(LogLine) bool) (LogLine, error) {
	for complete := false; ; {
		lines, grown := l.snapshot()
		for ; index < len(lines); index++ {
			if matches(lines[index]) {
				return lines[index], nil
			}
		}
		if complete {
			return LogLine{}, fmt.Errorf("the program ended without the expected line; its last were:\n%s", l.tail())
		}
		select {
		case <-grown:
		case <-l.complete:
			complete = true
		case <-ctx.Done():
			return LogLine{}, fmt.Errorf("waiting for a log line: %w; the last were:\n%s", context.Cause(ctx), l.tail())
		}
	}
}

func (l *Log) read(output io.ReadCloser) {
	defer close(l.complete)
	defer output.Close()
	reader := bufio.NewReader(output)
	for index := 0; ; index++ {
		text, err := reader.ReadString('\n')
		if text != "" {
			l.add(parseLine(index, text))
		}
		if err != nil {
			return
		}
	}
}

func parseLine(index int, text string) LogLine {
	line := LogLine{Index: index, Time: time.Now(), Text: strings.TrimSuffix(text, "\n")}
	if json.Unmarshal([]byte(text), &line.Fields) != nil {
		line.Fields = nil
	}
	return line
}

func (l *Log) add(line LogLine) {
	if l.onLine != nil {
		l.onLine(line)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, line)
	close(l.grown)
	l.grown = make(chan struct{})
}

// snapshot needs no copy, since lines are only ever appended.
func (l *Log) snapshot() ([]LogLine, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines, l.grown
}

func (l *Log) tail() string {
	lines, _ := l.snapshot()
	return joinLines(lines[max(0, len(lines)-20):])
}

func joinLines(lines []LogLine) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}
