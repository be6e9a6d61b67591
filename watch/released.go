package watch

import (
	"context"
	"io"
	"time"

	"go.uber.org/zap"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/dump"
	"github.com/reseat/reseat/internal/policysource"
	"github.com/reseat/reseat/internal/usage"
)

// These names are promised to other programs. Reseat itself calls the packages behind them.

// DumpContents is what a dump holds: the Cluster, its ConfigMaps, and Warnings about what it lacks.
type DumpContents dump.Contents

// Dump reads the output of `kubectl get -o yaml` or `-o json` from files, where "-" is stdin.
// progress, if not nil, hears the number of objects so far.
func Dump(paths []string, stdin io.Reader, progress func(objects int)) (*DumpContents, error) {
	contents, err := dump.Read(paths, stdin, progress)
	return (*DumpContents)(contents), err
}

// PolicyText is one state of the policy's source. Text counts only when neither Missing nor Err is set.
type PolicyText = policysource.PolicyText

// PolicyFile sends the file's first state, whatever it is, and then each change, until ctx ends.
// If changes cannot be followed, the text is followed by an error that says so.
func PolicyFile(ctx context.Context, path string, out chan<- PolicyText) {
	policysource.FollowFile(ctx, path, out)
}

// UsageConfig says which usage the policy asks for, and where Prometheus is.
type UsageConfig usage.Config

// PollUsage sends each source's samples at once and then every 15 seconds, until ctx ends.
// A poll that fails yields a Usage without samples.
func PollUsage(ctx context.Context, config *rest.Config, sources UsageConfig, log *zap.Logger, out chan<- Message) {
	usage.Poll(ctx, config, usage.Config(sources), log, func(samples *cluster.Usage) {
		send(ctx, out, Message{Updates: []cluster.Update{samples}, At: time.Now()})
	})
}

// ReadUsage polls each source once.
func ReadUsage(ctx context.Context, config *rest.Config, sources UsageConfig, log *zap.Logger) []*cluster.Usage {
	return usage.Read(ctx, config, usage.Config(sources), log)
}
