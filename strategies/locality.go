package strategies

import "github.com/reseat/reseat/internal/decision"

// Locality says which pods the Cost reads, as the methods below do. A strategy that has none may read any.
func (l *lowUtilization) Locality() decision.Locality {
	if l.Relative() || l.source != "" {
		return decision.AnyPod
	}
	return decision.RequestsOnNode
}

func (*highUtilization) Locality() decision.Locality { return decision.PodsOnNode }
func (*duplicates) Locality() decision.Locality      { return decision.RelatedPods }
func (*spread) Locality() decision.Locality          { return decision.RelatedPods }
func (*antiAffinity) Locality() decision.Locality    { return decision.RelatedPods }
func (*nodeAffinity) Locality() decision.Locality    { return decision.RelatedPods }
func (*nodeTaints) Locality() decision.Locality      { return decision.RelatedPods }
func (*toleratedNodes) Locality() decision.Locality  { return decision.RelatedPods }
func (*makeRoom) Locality() decision.Locality        { return decision.RelatedPods }
