package scenario

import "github.com/reseat/reseat/test/cluster"

// Await returns the first log line, past or future, with this message and these fields, given as name, value.
func (r *Reseat) Await(msg string, fields ...string) cluster.LogLine {
	r.s.T.Helper()
	return r.AwaitFrom(0, msg, fields...)
}

// AwaitFrom is Await from the line with this index on.
func (r *Reseat) AwaitFrom(index int, msg string, fields ...string) cluster.LogLine {
	r.s.T.Helper()
	line, err := r.WaitFrom(r.s.Ctx, index, cluster.Message(msg, fields...))
	if err != nil {
		r.s.T.Fatalf("no line %q with %q: %.200s", msg, fields, err)
	}
	return line
}

// AwaitCount returns the first n such lines.
func (r *Reseat) AwaitCount(n int, msg string, fields ...string) []cluster.LogLine {
	r.s.T.Helper()
	lines := make([]cluster.LogLine, n)
	for i, from := 0, 0; i < n; i++ {
		lines[i] = r.AwaitFrom(from, msg, fields...)
		from = lines[i].Index + 1
	}
	return lines
}

// WantCount checks that there are exactly n such lines so far.
func (r *Reseat) WantCount(n int, msg string, fields ...string) {
	r.s.T.Helper()
	if got := len(r.Lines(cluster.Message(msg, fields...))); got != n {
		r.s.T.Errorf("got %d lines %q with %q, want %d", got, msg, fields, n)
	}
}

// WantWords checks that a field of a line holds all these words.
func (r *Reseat) WantWords(line cluster.LogLine, field string, words ...string) {
	r.s.T.Helper()
	if err := Lacks(line.Field(field), words...); err != nil {
		r.s.T.Errorf("%s of %q: %v", field, line.Field("msg"), err)
	}
}
