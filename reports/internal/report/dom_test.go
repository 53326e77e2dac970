package report_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/schedbench/schedbench/reports/internal/report"
)

// element is a part of a parsed page.
type element struct {
	t *testing.T
	*html.Node
}

func pageOf(t *testing.T, r *report.Report) element {
	t.Helper()
	root, err := html.Parse(strings.NewReader(render(t, r, report.HTML)))
	must(t, err)
	return element{t, root}
}

func (e element) all(tag string) []element {
	var found []element
	for n := range e.Descendants() {
		if n.Type == html.ElementNode && n.Data == tag {
			found = append(found, element{e.t, n})
		}
	}
	return found
}

func (e element) attr(key string) string {
	if i := slices.IndexFunc(e.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return e.Attr[i].Val
	}
	return ""
}

func (e element) text() string {
	var text strings.Builder
	for n := range e.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func (e element) id(id string) element {
	e.t.Helper()
	for n := range e.Descendants() {
		if found := (element{e.t, n}); found.attr("id") == id {
			return found
		}
	}
	e.t.Fatalf("the page has no id %q", id)
	return element{}
}

// first returns the first element of a tag whose text starts with prefix.
func (e element) first(tag, prefix string) element {
	e.t.Helper()
	for _, found := range e.all(tag) {
		if strings.HasPrefix(found.text(), prefix) {
			return found
		}
	}
	e.t.Fatalf("no <%s> starts with %q in: %.600s", tag, prefix, e.text())
	return element{}
}

// cell returns the text under a heading, in the first row that starts with names.
// The first of those may also be the start of the subheading above the row.
func (e element) cell(heading string, names ...string) string {
	e.t.Helper()
	column := slices.IndexFunc(e.all("th"), func(th element) bool { return strings.HasPrefix(th.text(), heading) })
	wanted := names
	for _, row := range e.all("tr") {
		cells := row.all("td")
		switch {
		case len(cells) == 1 && cells[0].attr("colspan") != "":
			wanted = names
			if len(names) > 1 && strings.HasPrefix(cells[0].text()+" ", names[0]+" ") {
				wanted = names[1:]
			}
		case column >= 0 && len(cells) > 0 && slices.EqualFunc(wanted, cells[:len(wanted)], func(name string, td element) bool { return td.text() == name }):
			return cells[column].text()
		}
	}
	e.t.Fatalf("no cell under %q for %q in: %.600s", heading, names, e.text())
	return ""
}

func (e element) has(texts ...string) {
	e.t.Helper()
	for _, text := range texts {
		if !strings.Contains(e.text(), text) {
			e.t.Errorf("%q is missing from: %.900s", text, e.text())
		}
	}
}

func (e element) lacks(text string) {
	e.t.Helper()
	if strings.Contains(e.text(), text) {
		e.t.Errorf("%q should not be in: %.900s", text, e.text())
	}
}

var quantity = regexp.MustCompile(`(−?[\d,]*\.?\d+)(?: (ns|µs|ms|s|B|kB|MB|GB)\b)?`)

// numbers reads a cell's quantities back, in ns or bytes. The lower end of
// "1.2–1.3 µs" takes the unit of the upper.
func numbers(t *testing.T, text string) []float64 {
	t.Helper()
	sizes := map[string]float64{"": 1, "ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}
	var values []float64
	unit := ""
	for _, match := range slices.Backward(quantity.FindAllStringSubmatch(text, -1)) {
		v, err := strconv.ParseFloat(strings.NewReplacer("−", "-", ",", "").Replace(match[1]), 64)
		must(t, err)
		if match[2] != "" {
			unit = match[2]
		}
		values = slices.Insert(values, 0, v*sizes[unit])
	}
	return values
}

// shows checks that text starts with the wanted numbers, to three digits or two decimals.
func shows(t *testing.T, what, text string, want ...float64) {
	t.Helper()
	got := numbers(t, text)
	near := func(got, want float64) bool { return math.Abs(got-want) <= max(0.00501*math.Abs(want), 0.00501) }
	if len(got) < len(want) || !slices.EqualFunc(got[:len(want)], want, near) {
		t.Errorf("%s shows %q, want %v", what, text, want)
	}
}

// flameFunctions lists the functions of a page's flame graphs.
func (e element) flameFunctions() (names []string) {
	e.t.Helper()
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(e.id("flames").attr("data-packed"))))
	must(e.t, err)
	var data struct{ Functions [][2]string }
	must(e.t, json.NewDecoder(unpacked).Decode(&data))
	for _, function := range data.Functions {
		names = append(names, function[1])
	}
	return names
}
