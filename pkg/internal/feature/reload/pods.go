package reload

import (
	"slices"
	"time"
)

// Pod is one that runs, or is about to.
type Pod struct {
	UID string
	// CreatedAt is by the API server's clock, in whole seconds.
	CreatedAt time.Time
}

// PodSet tells the Pods that existed at one moment from those that came
// later. It compares the API server's clock only with itself.
type PodSet struct {
	// Newest is when the last Pod had been created, and UIDs are those of that second.
	Newest time.Time `json:"newest,omitzero"`
	UIDs   []string  `json:"uids,omitempty"`
}

func podSetOf(pods []Pod) *PodSet {
	set := &PodSet{}
	for _, pod := range pods {
		if pod.CreatedAt.After(set.Newest) {
			set = &PodSet{Newest: pod.CreatedAt}
		}
		if pod.CreatedAt.Equal(set.Newest) {
			set.UIDs = append(set.UIDs, pod.UID)
		}
	}
	return set
}

func (set *PodSet) has(pod Pod) bool {
	return pod.CreatedAt.Before(set.Newest) || slices.Contains(set.UIDs, pod.UID)
}
