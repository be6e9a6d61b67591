package survey

import (
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap/zapcore"
)

// warningCore turns what the readers log into a report's warnings.
type warningCore struct {
	warn   func(string)
	fields []zapcore.Field
}

func (warningCore) Enabled(level zapcore.Level) bool { return level >= zapcore.WarnLevel }

func (warningCore) Sync() error { return nil }

func (c warningCore) With(fields []zapcore.Field) zapcore.Core {
	return warningCore{c.warn, slices.Concat(c.fields, fields)}
}

func (c warningCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(entry.Level) {
		return checked
	}
	return checked.AddCore(entry, c)
}

func (c warningCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	parts, values := []string{entry.Message}, zapcore.NewMapObjectEncoder()
	for _, field := range slices.Concat(c.fields, fields) {
		field.AddTo(values)
		parts = append(parts, fmt.Sprintf("%s: %v", field.Key, values.Fields[field.Key]))
	}
	c.warn(strings.Join(parts, "; "))
	return nil
}
