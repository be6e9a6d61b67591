package telemetry

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// textCore writes "time LEVEL message  key=value ...". zap's console encoder would write the fields as JSON.
type textCore struct {
	zapcore.LevelEnabler
	out    zapcore.WriteSyncer
	fields []zapcore.Field
}

func (c textCore) With(fields []zapcore.Field) zapcore.Core {
	c.fields = slices.Concat(c.fields, fields)
	return c
}

func (c textCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (c textCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	line := fmt.Appendf(nil, "%s %-5s ", entry.Time.Format(timeLayout), named(entry.Level).CapitalString())
	if entry.LoggerName != "" {
		line = append(line, entry.LoggerName+": "...)
	}
	if len(fields) > 0 && fields[0].Equals(zap.Bool(dryRunKey, true)) {
		line = append(line, "[dry run] "...)
	}
	line = append(line, entry.Message...)
	gap := "  "
	for _, field := range slices.Concat(c.fields, fields) {
		values := zapcore.NewMapObjectEncoder() // one for each field, to keep their order
		field.AddTo(values)
		for _, key := range slices.Sorted(maps.Keys(values.Fields)) {
			line = fmt.Appendf(line, "%s%s=%s", gap, key, quoted(readable(values.Fields[key])))
			gap = " "
		}
	}
	_, err := c.out.Write(append(line, '\n'))
	return err
}

func (c textCore) Sync() error { return c.out.Sync() }

func readable(value any) string {
	switch value := value.(type) {
	case time.Duration:
		if value >= time.Second {
			return value.Round(10 * time.Millisecond).String()
		}
		return value.Round(10 * time.Microsecond).String()
	case time.Time:
		return value.Format(timeLayout)
	case []any:
		parts := make([]string, len(value))
		for i, part := range value {
			parts[i] = readable(part)
		}
		return strings.Join(parts, ",")
	}
	return fmt.Sprint(value)
}

func quoted(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == '"' || r == '=' || !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
