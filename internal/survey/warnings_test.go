package survey

import (
	"errors"
	"testing"

	"go.uber.org/zap"
)

func TestWarningsAndErrorsAreKeptWithTheirFields(t *testing.T) {
	var got []string
	log := zap.New(warningCore{warn: func(warning string) { got = append(got, warning) }})
	log.Info("Routine")
	log.With(zap.String("source", "s")).Warn("Skipped", zap.Int("nodes", 2))
	log.Error("Failed", zap.Error(errors.New("refused")))
	equal(t, []string{"Skipped; source: s; nodes: 2", "Failed; error: refused"}, got)
}
