package policy

import (
	"strings"
	"testing"
)

func TestWrongPlanningKeysAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"prices.hourly.large: must be a price from 0": minimal + "prices: {hourly: {large: -1}}",
		"prices.hourly.small":                         minimal + "prices: {hourly: {small: $0.10}}",
		"prices.label":                                minimal + "prices: {label: 'not a key'}",
		"did you mean hourly":                         minimal + "prices: {hourley: {}}",
		"args.parallelNodes":                          withArgs("HighNodeUtilization", "{thresholds: {cpu: 20}, parallelNodes: 0}"),
		"args.fillTo.cpu":                             withArgs("HighNodeUtilization", "{thresholds: {cpu: 20}, fillTo: {cpu: 120}}"),
		"args.maxMoves":                               withArgs("MakeRoomForPendingPods", "{maxMoves: 0}"),
		"args.pendingFor":                             withArgs("MakeRoomForPendingPods", "{pendingFor: -1m}"),
		"args.pendingFor: must be a duration in s, m or h": withArgs("MakeRoomForPendingPods", "{pendingFor: 60}"),
	} {
		if p, problems := Load([]byte(text)); p != nil || !strings.Contains(problems.Err().Error(), want) {
			t.Errorf("want an error with %q, got %v", want, problems)
		}
	}
}
