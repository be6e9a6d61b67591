package yesno

import "testing"

func TestYesAndNo(t *testing.T) {
	for want, texts := range map[struct{ yes, no bool }][]string{
		{yes: true}: {"true", "True", "YES", "1", "on", "always", " true\n", `"true"`, `' yes '`, "“true”"},
		{no: true}:  {"false", "FALSE", "f", "no", "n", "0", "Off", "never", `"false"`, "`no`", "false'\n"},
		{}:          {"", " ", `""`, "flase", "ture", "2", "not true", "true false", "30m"},
	} {
		for _, text := range texts {
			if Yes(text) != want.yes || No(text) != want.no {
				t.Errorf("%q: yes %t, no %t, want %+v", text, Yes(text), No(text), want)
			}
		}
	}
}
