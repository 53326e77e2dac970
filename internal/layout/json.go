package layout

import (
	"encoding/json"
	"io"
	"math"
)

// WriteJSON writes a document for other programs, indented as all of schedbench's are.
func WriteJSON[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// Finite returns nil for what JSON has no number for.
func Finite(v float64) *float64 {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return nil
	}
	return &v
}
