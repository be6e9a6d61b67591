// Package telemetry tells what Reseat does: in the log, as Kubernetes Events and as Prometheus metrics.
package telemetry

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
)

const (
	timeLayout = "2006-01-02T15:04:05.000Z07:00"
	// debugVerbosity is above the 3 that upstream's chart passes.
	debugVerbosity = 4
	// maxVerbosity stops short of client-go's request bodies, which can hold a Secret.
	maxVerbosity = 10
)

// NewLogger returns a logger for the format "json" (or "") or "text", and makes it client-go's too.
// Debug lines start at verbosity 4, and so do client-go's, its errors aside; each step above adds one of its levels.
func NewLogger(format string, verbosity int, w io.Writer) (*zap.Logger, error) {
	level := zapcore.InfoLevel
	if verbosity >= debugVerbosity {
		level = zapcore.DebugLevel - zapcore.Level(min(verbosity, maxVerbosity)-debugVerbosity)
	}
	out := zapcore.Lock(zapcore.AddSync(printableLines{w}))
	var core zapcore.Core
	switch format {
	case "json", "":
		core = zapcore.NewCore(zapcore.NewJSONEncoder(zapcore.EncoderConfig{
			TimeKey: "ts", LevelKey: "level", NameKey: "logger", MessageKey: "msg",
			EncodeTime:     zapcore.TimeEncoderOfLayout(timeLayout),
			EncodeDuration: zapcore.SecondsDurationEncoder,
			EncodeLevel:    func(l zapcore.Level, to zapcore.PrimitiveArrayEncoder) { to.AppendString(named(l).String()) },
		}), out, level)
	case "text":
		core = textCore{LevelEnabler: level, out: out}
	default:
		return nil, fmt.Errorf("the logging format %q is neither json nor text", format)
	}
	log := zap.New(core)
	klog.SetLoggerWithOptions(zapr.NewLogger(log.Named("client-go")).V(1), klog.ContextualLogger(true))
	return log, nil
}

// named counts client-go's deeper levels as debug.
func named(level zapcore.Level) zapcore.Level { return max(level, zapcore.DebugLevel) }

// printableLines takes one line a write, and escapes as JSON does whatever could break it or steer a terminal.
// zap's own escaping lets DEL, the C1 controls, line separators and direction overrides through.
type printableLines struct{ out io.Writer }

func (p printableLines) Write(line []byte) (int, error) {
	safe := make([]byte, 0, len(line))
	for i, r := range string(line) {
		if unicode.IsGraphic(r) || (r == '\n' && i == len(line)-1) {
			safe = append(safe, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	if _, err := p.out.Write(safe); err != nil {
		return 0, err
	}
	return len(line), nil
}
