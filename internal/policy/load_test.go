package policy

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"k8s.io/utils/ptr"
)

const clean = header + `kind: DeschedulerPolicy
maxNoOfPodsToEvictTotal: 8
evictionFailureEventNotification: true
profiles:
- name: a/😀
  pluginConfig:
  - name: RemoveDuplicates
  plugins:
    balance:
      enabled: [RemoveDuplicates]
`

func inUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

// inConfigMap puts the policy's first line on line 5.
func inConfigMap(text string) string {
	return "apiVersion: v1\nkind: ConfigMap\ndata:\n  policy.yaml: |\n    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
}

func cleanInOtherForms() map[string]string {
	return map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":  "\uFEFF" + clean,
		"UTF-16 LE":        inUTF16("\uFEFF"+clean, binary.LittleEndian),
		"UTF-16 BE":        inUTF16("\uFEFF"+clean, binary.BigEndian),
		"document markers": "---\n# nothing\n---\n" + clean + "---\n---\n",
		"no kind":          strings.Replace(clean, "kind: DeschedulerPolicy\n", "", 1),
		"YAML 1.1":         strings.NewReplacer(": 8", ": 010", ": true", ": Yes").Replace(clean),
		"float notation":   strings.Replace(clean, ": 8", ": 0.8e+01", 1),
		"release 0.32":     strings.Replace(clean, "evictionFailure", "EvictionFailure", 1),
		"JSON": "\t" + `{"apiVersion":"descheduler\/v1alpha2","maxNoOfPodsToEvictTotal":8,"evictionFailureEventNotification":true,` + "\n\t" +
			`"profiles":[{"name":"a/\ud83d\ude00","pluginConfig":[{"name":"RemoveDuplicates"}],"plugins":{"balance":{"enabled":["RemoveDuplicates"]}}}]}`,
		"anchors and merges": header + `x-first: &first {maxNoOfPodsToEvictTotal: 8, evictionFailureEventNotification: false}
x-second: &second {maxNoOfPodsToEvictTotal: 1}
<<: [*first, *second]
evictionFailureEventNotification: on
profiles: [{name: a/😀, pluginConfig: [{name: &d RemoveDuplicates}], plugins: {balance: {enabled: [*d]}}}]`,
		"ConfigMap": inConfigMap(clean),
		"manifests": "apiVersion: apps/v1\nkind: Deployment\n---\n" + inConfigMap("rules: []") + "---\n" + inConfigMap(clean),
		"List":      "kind: List\nitems: [{kind: ConfigMap, data: {policy.yaml: " + strconv.Quote(clean) + "}}]",
	}
}

func TestEveryFormMeansTheSame(t *testing.T) {
	for name, text := range cleanInOtherForms() {
		t.Run(name, func(t *testing.T) {
			policy := mustLoad(t, text)
			assertEqual(t, []string{"a/😀/RemoveDuplicates Enforce"}, enabledIn(policy))
			assertEqual(t, Caps{Total: ptr.To[uint](8)}, policy.Caps)
			assertEqual(t, true, policy.FailureEvents)
			assertEqual(t, text, string(policy.Text))
		})
	}
}

func TestHashFollowsTheText(t *testing.T) {
	first, again, other := mustLoad(t, minimal).Hash, mustLoad(t, minimal).Hash, mustLoad(t, clean).Hash
	if first != again || first == other {
		t.Errorf("hashes are %q, %q for the same text and %q for another", first, again, other)
	}
}

func TestProblemsOfTheFile(t *testing.T) {
	runProblemCases(t,
		problemsOf("empty", "# nothing\n---\n", "error: the policy is empty…"),
		problemsOf("no map", "- a", "line 1: error: a policy is a map…not a list"),
		problemsOf("no version", strings.TrimPrefix(minimal, header)+"queue: {burst: 0}",
			"line 1: error: apiVersion: must be set…", "line 2: error: queue.burst: must be at least 1"),
		problemsOf("misspelt version", strings.Replace(minimal, "alpha", "alpah", 1), "line 1: error: apiVersion: …did you mean descheduler/v1alpha2?"),
		problemsOf("another kind", "apiVersion: apps/v1\nkind: Deployment\nspec: {}", "line 2: error: kind: …use DeschedulerPolicy"),
		problemsOf("chart values", "deschedulerPolicy: {}", "line 1: error: apiVersion: …helm template…"),
		problemsOf("two policies", minimal+"---\n"+minimal, "line 4: error: a second document…"),
		problemsOf("policy among manifests", clean+"---\nkind: Service", "line 13: error: a second document…"),
		problemsOf("two ConfigMaps", inConfigMap(minimal)+"---\n"+inConfigMap(minimal), `line 11: error: data["policy.yaml"]: is a second policy, after the one on line 4…`),
		problemsOf("no policy.yaml", "kind: ConfigMap\ndata: {policy.yml: x}", "line 1: error: the file holds no…"),
		problemsOf("policy.yaml is no text", "kind: ConfigMap\ndata:\n  policy.yaml: {a: b}", "line 3: error: …write | after the colon"),
		problemsOf("lines of a literal block", inConfigMap(minimal+"queue: {burst: 0}"), "line 7: error: queue.burst: must be at least 1"),
		problemsOf("lines of a quoted block", "kind: ConfigMap\ndata:\n  policy.yaml: "+strconv.Quote(minimal+"queue: {burst: 0}"),
			"line 3: error: queue.burst: must be at least 1 (line 3 of policy.yaml)"),
		problemsOf("bad indentation", minimal+"safety:\n  backoff:\n    max: 1h\n   initial: 1m\nqueue: {}\n", "line 6: error: this is not valid YAML: …check the indentation…"),
		problemsOf("tab", minimal+"safety:\n\tburst: 1\n", "line 4: error: …indented with a tab…"),
		problemsOf("open bracket", minimal+"triggers: [a\nqueue: {}\n", "line 3: error: this is not valid YAML…"),
		problemsOf("unknown alias", minimal+"safety: *nope\nqueue: {}\n", "line 3: error: …unknown anchor…"),
		problemsOf("Latin-1", minimal+"# caf\xe9 au lait\n", "line 3: error: …save the file as UTF-8"),
		problemsOf("UTF-16 with no byte-order mark", inUTF16(minimal, binary.BigEndian), "line 1: error: …save the file as UTF-8"),
		problemsOf("tab after bare CRs", strings.ReplaceAll(minimal+"safety:\n\tburst: 1\n", "\n", "\r"), "line 4: error: …indented with a tab…"),
		problemsOf("template", minimal+"nodeSelector: {{ .Values.pool }}", "line 3: error: nodeSelector: …render it first"),
		problemsOf("control characters", minimal+`"\e[2J\n": 1`, `line 3: warning: ["\x1b[2J\n"]: unknown key…`),
		problemsOf("repeated key", minimal+"nodeSelector: a\nnodeSelector: b", "line 4: warning: nodeSelector: is set twice, and this replaces the value on line 3; keep one"),
		problemsOf("repeated block", minimal+"safety: {mode: DryRun}\nsafety: {burst: 1}", "line 4: error: safety: is set twice…"),
		problemsOf("merge of no map", minimal+"<<: 1", "line 3: error: …only a map can be merged, not 1"),
	)
}

func TestLateMergeWinsAsUpstream(t *testing.T) {
	policy, problems := Load([]byte(minimal + "maxNoOfPodsToEvictTotal: 1\n<<: {maxNoOfPodsToEvictTotal: 2}"))
	assertEqual(t, Problems{{3, "maxNoOfPodsToEvictTotal", "is replaced by the << below it; put the << first", Warning}}, problems)
	assertEqual(t, ptr.To[uint](2), policy.Caps.Total)
}

func runaways() []problemCase {
	aliases, merges := "a0: &a0 [x, x]\n", "a0: &a0 {k: v}\n"
	for i := 1; i < 25; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i, i-1)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d, *a%[2]d]}\n", i, i-1)
	}
	var wide strings.Builder
	for i := range maxKeys + 1 {
		fmt.Fprintf(&wide, "k%d: 1\n", i)
	}
	return []problemCase{
		problemsOf("too large", minimal+"#"+strings.Repeat("x", MaxSize), "error: the policy is larger than 1 MiB"),
		problemsOf("aliases", aliases, "…error: with its aliases expanded…"),
		problemsOf("merges", merges, "…error: with its aliases expanded…"),
		problemsOf("aliases of long text", "a: &a "+strings.Repeat("x", 100_000)+"\nb: ["+strings.Repeat("*a,", 100)+"]", "…error: with its aliases expanded…"),
		problemsOf("cycle", "a: &a [*a]", "…an alias contains itself"),
		problemsOf("merge cycle", "a: &a {<<: *a}", "…an alias contains itself"),
		problemsOf("deep", strings.Repeat("[", 100)+strings.Repeat("]", 100), "…nested more than 64 levels…"),
		problemsOf("deeper than the parser goes", strings.Repeat("[", 500_000), "…exceeded max depth…"),
		problemsOf("wide", wide.String(), "line 1: error: has more than 1000 keys"),
	}
}

func TestRunawayInputIsRefusedQuickly(t *testing.T) {
	start := time.Now()
	runProblemCases(t, runaways()...)
	if took := time.Since(start); took > 30*time.Second {
		t.Errorf("took %s", took)
	}
}

func TestErrListsEachErrorOnALine(t *testing.T) {
	_, problems := Load([]byte(minimal + "safety: {burst: 0}\nextra: 1\nqueue: {burst: 0}"))
	assertEqual(t, "line 3: error: safety.burst: must be at least 1\nline 5: error: queue.burst: must be at least 1", problems.Err().Error())
	assertEqual(t, 1, len(problems.Warnings()))
}
