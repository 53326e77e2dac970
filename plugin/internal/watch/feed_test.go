package watch

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	cachetesting "k8s.io/client-go/tools/cache/testing"
)

func TestAnObjectThatGoesWhileTheWatchIsDownIsGone(t *testing.T) {
	source := cachetesting.NewFakeControllerSource()
	defer source.Shutdown()
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "p"}}
	source.Add(pod)
	informer := cache.NewSharedIndexInformer(source, &v1.Pod{}, 0, cache.Indexers{})
	changed := make(chan struct{}, 1)
	feed, err := NewFeed(informer, func() { changed <- struct{}{} })
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	go informer.RunWithContext(t.Context())
	next := func() Change {
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatal("no change came")
		}
		return feed.Take()[0]
	}
	if change := next(); change.Object == nil {
		t.Fatalf("the first change is %+v", change)
	}
	source.DeleteDropWatch(pod)
	source.ResetWatch()
	if change := next(); change.Name.Name != "p" || change.Object != nil || change.Last == nil {
		t.Errorf("after the new list the change is %+v", change)
	}
}
