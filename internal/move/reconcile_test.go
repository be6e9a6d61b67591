package move

import (
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

var settings = Settings{Timeout: 5 * time.Minute, Background: true}

func pod(name, node string, options ...f.PodOption) *cluster.Pod {
	return trim.Pod(f.Pod(name, node, append([]f.PodOption{f.Owner("ReplicaSet", "web")}, options...)...))
}

func terminating(p *cluster.Pod) *cluster.Pod {
	return p.With(func(p *cluster.Pod) { p.Terminating = true })
}

// names lists the types of the actions.
func names(actions []Action) string {
	var all []string
	for _, action := range actions {
		all = append(all, reflect.TypeOf(action).Name())
	}
	return strings.Join(all, " ")
}

func moveIn(phase Phase, changes ...func(*Move)) Move {
	m := Move{ID: 7, Writes: 1, Phase: phase, Spec: Spec{Started: f.Now(), Expects: ReplacementInSlot}}
	m.Kind, m.Pod, m.Verdict.Destination = decision.RequiredMove, pod("old", "a"), "b"
	for _, change := range changes {
		change(&m)
	}
	return m
}

func TestReconcile(t *testing.T) {
	old, pending, starting, ready := pod("old", "a"), pod("new", ""), pod("new", "b", f.Phase(corev1.PodPending)), pod("new", "b")
	vm := f.Annotated(cluster.AnnotationRequestEvictOnly, "")
	migrating := pod("old", "a", vm, f.Annotated(cluster.AnnotationEvictionInProgress, ""))
	expired := Event{Expired: true}
	reply := func(result decision.Result) Observed {
		return Observed{Old: old, Event: Event{Reply: &decision.Reply{ID: decision.ActionID{Owner: 7, Serial: 1}, Result: result}}}
	}
	answered := func(result decision.Result) func(*Move) { return func(m *Move) { m.Reply.Result = result } }
	with := func(replacement *cluster.Pod, result Result) func(*Move) {
		return func(m *Move) { m.Replacement, m.Result = replacement, result }
	}
	kind := func(kind decision.Kind) func(*Move) {
		return func(m *Move) { m.Kind, m.BadState = kind, kind == decision.Removal }
	}
	ofVM := func(m *Move) { m.Pod = pod("old", "a", vm) }
	inherited := func(m *Move) { m.Inherited = true }
	due := func(m *Move) { m.Deadline = f.Now() }

	for name, test := range map[string]struct {
		move    Move
		seen    Observed
		phase   Phase
		actions string
	}{
		"it begins with the eviction": {moveIn(Pending), Observed{Old: old}, Evicting, "Evict"},

		"accepted":                  {moveIn(Evicting), reply(decision.Accepted), Confirming, "ReportEviction"},
		"no answer":                 {moveIn(Evicting), reply(decision.Unsure), Confirming, ""},
		"said to be gone":           {moveIn(Evicting), reply(decision.Gone), Confirming, "Refund ReportFailure"},
		"refused":                   {moveIn(Evicting), reply(decision.BudgetClosed), Failed, "Refund ReportFailure Postpone Requeue"},
		"evacuating":                {moveIn(Evicting, ofVM), reply(decision.Evacuating), MigrationRequested, "ReportEviction"},
		"evacuating, unannounced":   {moveIn(Evicting), reply(decision.Evacuating), MigrationRequested, "ReportEviction"},
		"refused, with an operator": {moveIn(Evicting, ofVM), reply(decision.BudgetClosed), Confirming, ""},
		"another action's reply":    {moveIn(Evicting, func(m *Move) { m.ID = 8 }), reply(decision.Accepted), Evicting, ""},
		"the watch before a reply":  {moveIn(Evicting), Observed{}, Evicting, ""},

		"seen to leave":               {moveIn(Confirming, answered(decision.Accepted)), Observed{Old: terminating(old)}, AwaitingReplacement, ""},
		"not yet seen to leave":       {moveIn(Confirming, answered(decision.Accepted)), Observed{Old: old, Replacement: ready}, Confirming, ""},
		"accepted, but it stays":      {moveIn(Confirming, answered(decision.Accepted)), Observed{Old: old, Event: expired}, Failed, "BackOff"},
		"unanswered, and it leaves":   {moveIn(Confirming, answered(decision.Unsure)), Observed{}, AwaitingReplacement, "ReportEviction"},
		"unanswered, and it stays":    {moveIn(Confirming, answered(decision.Unsure)), Observed{Old: old, Event: expired}, Failed, "Refund ReportFailure Postpone Requeue"},
		"restored, and it has left":   {moveIn(Confirming, answered(decision.Unsure), inherited), Observed{}, AwaitingReplacement, ""},
		"restored, and it has stayed": {moveIn(Confirming, answered(decision.Unsure), inherited), Observed{Old: old, Event: expired}, Failed, "Refund Requeue"},
		"gone indeed":                 {moveIn(Confirming, answered(decision.Gone)), Observed{}, Failed, ""},
		"not gone after all":          {moveIn(Confirming, answered(decision.Gone)), Observed{Old: old, Event: expired}, Failed, "Postpone Requeue"},

		"refused, and annotated":    {moveIn(Confirming, ofVM, answered(decision.BudgetClosed)), Observed{Old: migrating}, MigrationRequested, "ReportEviction"},
		"refused, and it leaves":    {moveIn(Confirming, ofVM, answered(decision.BudgetClosed)), Observed{}, MigrationRequested, "ReportEviction"},
		"refused, and nothing acts": {moveIn(Confirming, ofVM, answered(decision.BudgetClosed)), Observed{Old: pod("old", "a", vm), Event: expired}, Failed, "Refund ReportFailure Postpone Requeue"},
		"unanswered, and annotated": {moveIn(Confirming, ofVM, answered(decision.Unsure)), Observed{Old: migrating}, MigrationRequested, "ReportEviction"},

		"no annotation yet":           {moveIn(MigrationRequested), Observed{Old: old}, MigrationRequested, ""},
		"the migration begins":        {moveIn(MigrationRequested), Observed{Old: migrating}, Migrating, ""},
		"the migration never begins":  {moveIn(MigrationRequested), Observed{Old: pod("old", "a", vm), Event: expired}, Failed, "ReportFailure Postpone Requeue"},
		"the migration is called off": {moveIn(Migrating), Observed{Old: pod("old", "a", vm)}, Failed, "ReportFailure Postpone Requeue"},
		"the migration ends":          {moveIn(Migrating), Observed{Old: pod("old", "a", f.Phase(corev1.PodSucceeded))}, AwaitingReplacement, ""},

		"nothing replaces it":       {moveIn(AwaitingReplacement, func(m *Move) { m.Expects = NoReplacement }), Observed{}, Succeeded, ""},
		"scaled down":               {moveIn(AwaitingReplacement), Observed{Owner: WantsNone}, Succeeded, ""},
		"Pending, in time":          {moveIn(AwaitingReplacement, due), Observed{Replacement: pending}, AwaitingReplacement, ""},
		"Pending for too long":      {moveIn(AwaitingReplacement), Observed{Replacement: pending, Event: expired}, Unschedulable, "BackOff"},
		"placed":                    {moveIn(AwaitingReplacement), Observed{Replacement: starting}, AwaitingReady, ""},
		"never created":             {moveIn(AwaitingReplacement), Observed{Owner: WantsReplacement, Event: expired}, Missing, "BackOff ReportOutcome"},
		"rightly never created":     {moveIn(AwaitingReplacement), Observed{Owner: MayReplace, Event: expired}, Succeeded, ""},
		"terminating for too long":  {moveIn(AwaitingReplacement), Observed{Old: terminating(old), Event: expired}, Missing, "BackOff ReportOutcome"},
		"placed at last":            {moveIn(Unschedulable, with(pending, Futile)), Observed{Replacement: starting}, AwaitingReady, ""},
		"deleted while Pending":     {moveIn(Unschedulable, with(nil, Futile)), Observed{Owner: OwesReplacement, Event: expired}, Missing, "ReportOutcome"},
		"evicted while Pending":     {moveIn(Unschedulable, with(pending, Futile)), Observed{Event: Event{Superseded: true}}, Failed, ""},
		"owed by an unread owner":   {moveIn(Missing, with(nil, Futile)), Observed{Owner: OwesReplacement}, Missing, ""},
		"owed for a day":            {moveIn(Missing, with(nil, Futile)), Observed{Owner: OwesReplacement, Event: expired}, Failed, ""},
		"shown by the owner itself": {moveIn(Missing, with(nil, Futile)), Observed{Owner: WantsReplacement}, Failed, ""},
		"late, and still Pending":   {moveIn(Missing, with(nil, Futile)), Observed{Owner: WantsReplacement, Replacement: pending}, Missing, ""},
		"late, and placed":          {moveIn(Missing, with(nil, Futile)), Observed{Owner: OwesReplacement, Replacement: ready}, Failed, ""},

		"it helped":               {moveIn(AwaitingReady, with(starting, Undecided)), Observed{Replacement: starting}, AwaitingReady, "ResetBackoff"},
		"it breaks the same rule": {moveIn(AwaitingReady, with(ready, Undecided)), Observed{Replacement: ready, Landing: Landing{Violation: "x"}}, Failed, "BackOff ReportOutcome"},
		"it gained nothing":       {moveIn(AwaitingReady, with(ready, Undecided), kind(decision.OptionalMove)), Observed{Replacement: ready, Landing: Landing{NoGain: true}}, Failed, "BackOff ReportOutcome"},
		"it came back":            {moveIn(AwaitingReady, with(pod("new", "a"), Undecided), kind(decision.OptionalMove)), Observed{Replacement: pod("new", "a")}, Failed, "BackOff ReportOutcome"},
		"its cause has gone":      {moveIn(AwaitingReady, with(pod("new", "a"), Undecided)), Observed{Replacement: pod("new", "a")}, Failed, "ReportOutcome"},
		"Ready":                   {moveIn(AwaitingReady, with(starting, Helped)), Observed{Replacement: ready}, Succeeded, "ReportOutcome"},
		"ended before Ready":      {moveIn(AwaitingReady, with(starting, Helped)), Observed{}, Succeeded, "ReportOutcome"},

		"a removal is verified":        {moveIn(AwaitingReady, with(ready, Undecided), kind(decision.Removal)), Observed{Replacement: ready}, Verifying, "ReportOutcome"},
		"verified while not yet Ready": {moveIn(AwaitingReady, with(starting, Provisional)), Observed{Replacement: starting, Event: expired}, AwaitingReady, "ResetBackoff"},
		"the bad state stays away":     {moveIn(Verifying, with(ready, Provisional)), Observed{Event: expired}, Succeeded, "ResetBackoff"},
		"the bad state returns":        {moveIn(Verifying, with(ready, Provisional)), Observed{Event: Event{Relapse: "it crashes"}}, Failed, "BackOff"},
		"it returns too late":          {moveIn(AwaitingReady, with(starting, Helped)), Observed{Event: Event{Relapse: "it crashes"}}, AwaitingReady, ""},
	} {
		t.Run(name, func(t *testing.T) {
			test.seen.Settings = settings
			next, actions := Reconcile(test.move, test.seen, f.Now())
			if next.Phase != test.phase || names(actions) != test.actions {
				t.Errorf("got %s with %q, want %s with %q", next.Phase, names(actions), test.phase, test.actions)
			}
			if test.seen.Expired && !next.Deadline.IsZero() && !next.Deadline.After(f.Now()) {
				t.Error("the deadline would fire again at once")
			}
		})
	}
}
