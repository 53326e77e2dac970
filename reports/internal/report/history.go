package report

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/reports/internal/digest"
	"github.com/schedbench/schedbench/reports/internal/export"
	"github.com/schedbench/schedbench/reports/internal/page"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// History is a repository's results over its commits, with the changes found in them.
type History struct{ content summary.Timeline }

// OpenHistory reads a store that `schedbench history add` wrote. It follows a
// branch of the repository around the working directory, or HEAD if branch is empty.
func OpenHistory(ctx context.Context, store, branch string) (*History, error) {
	h, err := history.Store(store).Load(ctx, branch)
	if err != nil {
		return nil, err
	}
	return &History{summary.Timeline{History: h}}, nil
}

// Write writes the history as [Text], [Markdown], [JSON] or [HTML].
func (h *History) Write(w io.Writer, format Format) error {
	switch format {
	case Text:
		return digest.History(h.content).WriteText(w)
	case Markdown:
		return digest.History(h.content).WriteMarkdown(w)
	case JSON:
		return export.HistoryJSON(w, h.content)
	case HTML:
		return page.WriteHistory(w, h.content)
	}
	return fmt.Errorf("a history has no format %q; use text, markdown, json or html", format)
}

// WriteFile writes the history to path, whole or not at all.
func (h *History) WriteFile(path string, format Format) error {
	var content bytes.Buffer
	if err := h.Write(&content, format); err != nil {
		return err
	}
	if err := replaceFile(path, content.Bytes()); err != nil {
		return fmt.Errorf("cannot write the history to %s: %w", path, err)
	}
	return nil
}
