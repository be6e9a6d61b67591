package cluster

// labelIndex lists the groups that have each value of one label.
type labelIndex struct {
	// A value is in alone while one group has it, as an app's name mostly is, and in several otherwise.
	alone   table[string, *Group]
	several map[string][]*Group
}

func newLabelIndex(key string) *labelIndex {
	return &labelIndex{newTable(func(group *Group) string { return group.Labels.Get(key) }), map[string][]*Group{}}
}

func (x *labelIndex) groups(value string) []*Group {
	if group := x.alone.get(value); group != nil {
		return []*Group{group}
	}
	return x.several[value]
}

// edit adds or removes a group that has the value.
func (x *labelIndex) edit(value string, group *Group, edit func([]*Group, *Group) []*Group) {
	groups := edit(x.groups(value), group)
	x.alone.remove(value)
	delete(x.several, value)
	if len(groups) == 1 {
		x.alone.put(groups[0])
	} else if len(groups) > 1 {
		x.several[value] = groups
	}
}

// labelled returns the groups that have a label.
func (ns *namespace) labelled(key, value string) []*Group {
	index := ns.byLabel[key]
	if index == nil {
		index = newLabelIndex(key)
		ns.byLabel[key] = index
		for group := range ns.groups.all() {
			if value, ok := group.Labels.Lookup(key); ok {
				index.edit(value, group, with)
			}
		}
	}
	return index.groups(value)
}

func with(groups []*Group, group *Group) []*Group { return append(groups, group) }
