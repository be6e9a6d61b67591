package cluster

// Prices gives the hourly price of a node by the value of one label. The zero value knows none.
type Prices struct {
	Label  string
	Hourly map[string]float64
}

// Of returns a node's hourly price, if that is known.
func (p Prices) Of(node *Node) (hourly float64, known bool) {
	value, labelled := node.Labels[p.Label]
	hourly, known = p.Hourly[value]
	return hourly, known && labelled
}
