package app

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"k8s.io/apimachinery/pkg/types"
)

func parseRunFlags(t *testing.T, calledAs, args string) (*runFlags, *pflag.FlagSet) {
	t.Helper()
	f, flags := &runFlags{cluster: &connection{}, calledAs: calledAs}, pflag.NewFlagSet("run", pflag.ContinueOnError)
	f.add(flags)
	if err := flags.Parse(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
	return f, flags
}

func TestRunFlags(t *testing.T) {
	type effect struct {
		Once, Lease, Background bool
		Window                  time.Duration
		Ledger                  string
	}
	const file = "--policy-config-file=p "
	for _, c := range []struct {
		name, calledAs, namespace, args string
		want                            effect
	}{
		{"runs until stopped", "reseat", "", file, effect{}},
		{"once", "reseat", "", file + "--once", effect{Once: true}},
		{"an interval of zero", "reseat", "", file + "--descheduling-interval=0", effect{Once: true}},
		{"upstream's CronJob", "descheduler", "", file, effect{Once: true}},
		{"upstream's Deployment", "descheduler", "", file + "--descheduling-interval=2m", effect{Window: 2 * time.Minute}},
		{"the ledger is beside the policy", "reseat", "own", "--configmap=ops/prod-policy", effect{Ledger: "ops/prod-ledger"}},
		{"or beside the pod", "reseat", "own", file, effect{Ledger: "own/reseat-ledger"}},
		{"or named", "reseat", "own", file + "--ledger=a/b", effect{Ledger: "a/b"}},
		{"or off", "reseat", "own", "--configmap=ops/p --ledger=", effect{}},
		{"a lease", "reseat", "", file + "--leader-elect", effect{Lease: true}},
		{"a dry run takes none", "reseat", "", file + "--leader-elect --dry-run", effect{}},
		{"the gate", "reseat", "", file + "--feature-gates=EvictionsInBackground=true", effect{Background: true}},
		{"all alpha gates", "reseat", "", file + "--feature-gates=AllAlpha=true", effect{Background: true}},
		{"the gate beats them", "reseat", "", file + "--feature-gates=EvictionsInBackground=false,AllAlpha=true", effect{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, flags := parseRunFlags(t, c.calledAs, c.args)
			o, err := f.options(flags, types.NamespacedName{Namespace: c.namespace, Name: "pod"})
			if err != nil {
				t.Fatal(err)
			}
			equal(t, c.want, effect{o.Once, o.Lease != nil, o.Background, o.Window, (&objectName{o.Ledger}).String()})
			equal(t, o.Once, o.UndatedIsOld)
		})
	}
}

func TestRunRefusesBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"run": "name the policy",
		"run --configmap=a/b --policy-config-file=c":                "name the policy",
		"run --configmap=b":                                         "want NAMESPACE/NAME",
		"--configmap=a/b --descheduling_interval=-1s":               "must not be negative",
		"--configmap=a/b --feature-gates=Other=true":                `unknown gate "Other"`,
		"--configmap=a/b --feature-gates=EvictionsInBackground=yes": "want EvictionsInBackground=true",
		"run --configmap=a/b --webhook-url=http://localhost:9443":   "must be like https://HOST:PORT",
		"run --configmap=a/b --webhook-url=localhost:9443":          "must be like https://HOST:PORT",
		"run --configmap=a/b --webhook-url=https://localhost:99999": "from 1 to 65535, not 99999",
		"run --configmap=a/b --webhook-port=-1":                     "from 1 to 65535, not -1",
		"run --no-such-flag":                                        "See 'reseat run --help'",
		"pln":                                                       "plan",
	} {
		r := reseat(t, "", strings.Fields(args)...)
		equal(t, 2, r.code)
		says(t, r.stderr, want)
	}
}

func TestFlagsWithoutEffectSaySo(t *testing.T) {
	f, flags := parseRunFlags(t, "reseat", "--cert-dir=x --permit-port-sharing --leader-elect --dry-run --v=3")
	core, logs := observer.New(zap.WarnLevel)
	f.reportIgnored(flags, zap.New(core))
	var named []any
	for _, line := range logs.FilterMessage("Flag has no effect").All() {
		named = append(named, line.ContextMap()["flag"])
	}
	equal(t, []any{"--cert-dir", "--permit-port-sharing", "--leader-elect"}, named)
}
