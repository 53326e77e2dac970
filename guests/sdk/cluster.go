package sdk

// Cluster is the rest of the scheduler: other resources, its queue, and preemption. The [Handle] of
// a running guest has these methods too: write handle.(sdk.Cluster). All but Activate are for the constructor.
type Cluster interface {
	// Watch returns a resource, such as "persistentvolumes" or "podgroups.v1alpha1.scheduling.x-k8s.io".
	// The guest loads only if the argument watch names it too, which is not needed for "pods", "nodes" and "namespaces".
	// As in the scheduler, the pods leave out those that have succeeded or failed.
	Watch(resource string) *Store
	// WatchPendingPods returns the pods that have no node in the API server yet, whichever scheduler they are for.
	WatchPendingPods() *Store
	// WatchNominations allows [NodeInfo.NominatedPods].
	WatchNominations()
	// NewPreemptor allows PostFilter to evict pods.
	NewPreemptor() Preemptor

	// Activate has pending pods tried at once, once the call has returned, without waiting for an event or their back-off.
	Activate(pods ...*Pod)
}

// Preemptor runs Kubernetes' own preemption for the pod of PostFilter. While one of its methods runs, so can the plugin's.
// Both answer Unschedulable for a pod that may not preempt: its policy is Never, or its earlier victims are still terminating.
type Preemptor interface {
	// FindVictims tries nodes as default preemption does. Each candidate's Without are the pods that may be
	// evicted there. Of those with a lower priority than the pod, it spares as many as it can: first the ones
	// that a disruption budget protects, and then the more important. It returns the nodes that would take the pod, in
	// the order given, each with its victims. If enough is not 0, it stops once it has about that many, one of them within the budgets.
	FindVictims(evictable []Candidate, enough int) ([]Preemption, *Status)
	// Preempt evicts the victims of one choice, and returns what PostFilter should. Of the choices that make the
	// pod fit, and that the extenders allow, it takes that with the fewest budget violations, then with the
	// highest score, and then as default preemption would. Victims can have any priority, and one takes
	// the rest of its pod group with it if that demands so. With no choice left, it clears the pod's nomination.
	Preempt(choices []Preemption) (*Nomination, *Status)
}

// Preemption is a way to make room: a node, and its victims in Without.
type Preemption struct {
	Candidate
	// BudgetViolations is how many victims a PodDisruptionBudget protects. FindVictims sets it, and Preempt counts for itself.
	BudgetViolations int
	// Score is the plugin's to set.
	Score int64
}
