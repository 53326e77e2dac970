package apistore

import (
	"bytes"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
)

// stream is the body of the response to a watch. It encodes one event at a time, as the client asks for it.
type stream struct {
	watcher *watcher
	format  format
	// unread is the rest of the current event, into which frames writes.
	unread bytes.Buffer
	frames streaming.Encoder
	taken  int64
}

func newStream(w *watcher, f format) *stream {
	s := &stream{watcher: w, format: f}
	s.frames = streaming.NewEncoder(f.StreamSerializer.NewFrameWriter(&s.unread), f.StreamSerializer.Serializer)
	return s
}

func (s *stream) Read(p []byte) (int, error) {
	if s.unread.Len() == 0 {
		// A client asks for more only once it has decoded the previous event and passed it on.
		s.watcher.streamed.Store(s.taken)
		event, open := <-s.watcher.events
		if !open {
			return 0, io.EOF
		}
		s.taken++
		if err := s.encode(event); err != nil {
			return 0, err
		}
	}
	return s.unread.Read(p)
}

func (s *stream) encode(event watch.Event) error {
	var data []byte
	var err error
	if o, isObject := event.Object.(Object); isObject {
		data, err = s.format.encode(o)
	} else {
		data, err = runtime.Encode(s.format.Serializer, event.Object)
	}
	if err != nil {
		return err
	}
	return s.frames.Encode(&metav1.WatchEvent{Type: string(event.Type), Object: runtime.RawExtension{Raw: data}})
}

func (s *stream) Close() error {
	s.watcher.Stop()
	return nil
}
