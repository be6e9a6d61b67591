package cluster

import "slices"

// journalLength bounds the journal. A reader that is further behind counts afresh.
const journalLength = 1024

// Shift is a pod that has entered the model (Sign is 1) or left it (-1). A pod that changes does both.
type Shift struct {
	Pod  *Pod
	Sign int
}

// journal holds the latest shifts, those of what-ifs and their undoing included, so that a count can catch up.
type journal struct {
	// first is the mark before shifts[0].
	first  Mark
	shifts []Shift
}

// Mark is a place in the journal. The zero Mark is always too far behind.
type Mark uint64

func (j *journal) add(pod *Pod, sign int) {
	if len(j.shifts) == journalLength {
		j.first += journalLength / 2
		j.shifts = slices.Delete(j.shifts, 0, journalLength/2)
	}
	j.shifts = append(j.shifts, Shift{pod, sign})
}

// restart leaves every reader too far behind.
func (j *journal) restart() {
	j.first += Mark(len(j.shifts)) + 1
	clear(j.shifts)
	j.shifts = j.shifts[:0]
}

// CatchUp returns the shifts since a mark, and moves the mark to the present. It is false if they are not all known, or if
// a node or another object that placement reads has changed. The slice holds until the next change.
func (c *Cluster) CatchUp(mark *Mark) (shifts []Shift, ok bool) {
	j := &c.journal
	if ok = *mark >= j.first; ok {
		shifts = j.shifts[*mark-j.first:]
	}
	*mark = j.first + Mark(len(j.shifts))
	return shifts, ok
}

// Net leaves out the shifts that cancel each other, as those of an undone what-if do.
func Net(shifts []Shift) (net []Shift) {
	if len(shifts) == 0 {
		return nil
	}
	sums := map[*Pod]int{}
	for _, shift := range shifts {
		sums[shift.Pod] += shift.Sign
	}
	for _, shift := range shifts {
		if sum := sums[shift.Pod]; sum != 0 {
			net, sums[shift.Pod] = append(net, Shift{shift.Pod, sum}), 0
		}
	}
	return net
}
