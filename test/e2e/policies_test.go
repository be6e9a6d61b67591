package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/reseat/reseat/test/scenario"
)

const (
	taints     = "RemovePodsViolatingNodeTaints"
	duplicates = "RemoveDuplicates"
	lifetime   = "PodLifeTime"
	spread     = "RemovePodsViolatingTopologySpreadConstraint"
	tolerated  = "ReturnPodsToToleratedNodes"
	lowUsage   = "LowNodeUtilization"
	highUsage  = "HighNodeUtilization"
	makeRoom   = "MakeRoomForPendingPods"
)

// noWaits keeps tests from waiting for new nodes and loads to prove themselves.
const noWaits = `triggers:
- {event: NodeReady, after: 0s}
- {event: UtilizationChanged, after: 0s}
`

// text is a policy that is written out.
type text string

func (t text) String() string { return string(t) }

// policy enables one strategy.
type policy struct {
	strategy string
	// args and evictor are the insides of the strategy's and the DefaultEvictor's args.
	args, evictor string
	// scope is the inside of the profile's scope.
	scope string
	// top holds further top-level keys.
	top          string
	unknownAfter time.Duration
}

func (p policy) String() string {
	point := "deschedule"
	if slices.Contains([]string{duplicates, spread, lowUsage, highUsage, makeRoom}, p.strategy) {
		point = "balance"
	}
	return fmt.Sprintf(`apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
- name: test
  pluginConfig:
  - {name: DefaultEvictor, args: {%[1]s}}
  - {name: %[2]s, args: {%[3]s}}
  plugins: {%[4]s: {enabled: [%[2]s]}}
  scope: {%[8]s}
%[5]s- {event: PodUnknown, after: %[6]s}
%[7]s
`, p.evictor, p.strategy, p.args, point, noWaits, cmp.Or(p.unknownAfter, 30*time.Second), p.top, p.scope)
}

func (s *environment) shippedPolicy() text {
	s.T.Helper()
	shipped, err := scenario.ShippedPolicy()
	s.Must(err)
	return text(shipped)
}
