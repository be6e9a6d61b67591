package telemetry

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode"

	"go.uber.org/zap"
	"k8s.io/klog/v2"
)

func newLogger(t *testing.T, format string, verbosity int) (*zap.Logger, *bytes.Buffer) {
	t.Helper()
	out := new(bytes.Buffer)
	log, err := NewLogger(format, verbosity, out)
	if err != nil {
		t.Fatal(err)
	}
	return log, out
}

func TestControlCharactersCannotBreakALine(t *testing.T) {
	const odd = "a\nb\r\x1b[2J\x7f\u009b\u2028\u202e\U000e0001é"
	for _, format := range []string{"json", "text"} {
		log, out := newLogger(t, format, 0)
		log.Info(odd, zap.String(odd, odd), zap.Strings("list", []string{odd, "\xff"}), zap.Error(errors.New(odd)))
		line, ended := strings.CutSuffix(out.String(), "\n")
		if !ended || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) || !strings.Contains(line, "é") {
			t.Errorf("%s: %q", format, out)
		}
		var fields map[string]any
		if err := json.Unmarshal(out.Bytes(), &fields); format == "json" && (err != nil || fields[odd] != odd) {
			t.Errorf("the value did not survive: %v, %v", fields, err)
		}
	}
}

func TestTextIsForPeople(t *testing.T) {
	log, out := newLogger(t, "text", 0)
	log.With(zap.String("pod", "ns/web")).Warn("Evicted pod", zap.String("reason", "too old"), zap.Skip(),
		zap.Duration("latency", 12345678*time.Nanosecond), zap.Strings("strategies", []string{"A", "B"}))
	stamp, rest, _ := strings.Cut(out.String(), " ")
	if _, err := time.Parse(time.RFC3339, stamp); err != nil {
		t.Error(err)
	}
	if want := "WARN  Evicted pod  pod=ns/web reason=\"too old\" latency=12.35ms strategies=A,B\n"; rest != want {
		t.Errorf("got %q, want %q", rest, want)
	}
}

func TestVerbosity(t *testing.T) {
	for verbosity, want := range map[int]int{0: 2, 3: 2, 4: 4, 6: 5, 1000: 5} {
		log, out := newLogger(t, "", verbosity)
		log.Info("ours")
		klog.Background().Error(errors.New("bad"), "client-go's error")
		log.Debug("our detail")
		klog.Info("chatter")
		klog.Background().V(2).Info("more chatter")
		klog.Background().V(8).Info("a request body")
		if got := strings.Count(out.String(), "\n"); got != want {
			t.Errorf("-v=%d gives %d lines, want %d:\n%s", verbosity, got, want, out)
		}
	}
	if _, err := NewLogger("xml", 0, nil); err == nil {
		t.Error("an unknown format was accepted")
	}
}
