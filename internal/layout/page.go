// Package layout is the one way in which schedbench prints for people. A [Page] is built once,
// from blocks such as a [Paragraph] or a [Table], and is then written for a terminal or as Markdown.
//
// Blocks hold plain text. The writers see to it that users' text stays text.
package layout

// Page is a document.
type Page struct {
	// Title and Subtitle head the Markdown. In a terminal, the command that was typed does.
	Title, Subtitle string
	// Conclusion, unless it is empty, stands where a reader looks first: at the top in Markdown, and at the end in a terminal.
	Conclusion Paragraph
	Blocks     []Block
	// IsComment has the Markdown cut to fit a comment on GitHub.
	IsComment bool
}

// Add appends blocks.
func (p *Page) Add(blocks ...Block) { p.Blocks = append(p.Blocks, blocks...) }

// Block is a part of a page. One with nothing in it is left out.
type Block interface {
	text(*terminal)
	markdown(*markdown)
}

// Tone colours a judgement. Its value is a CSS class of the HTML report.
type Tone string

// The tones.
const (
	Bad     Tone = "bad"
	Warning Tone = "warning"
	Good    Tone = "good"
	Unsure  Tone = "unsure"
	Strong  Tone = "strong"
	// Subheading is for the only cell of a row, which heads the rows below it.
	Subheading Tone = "heading"
)

// Heading names the blocks that follow it.
type Heading string

// Paragraph is prose.
type Paragraph struct {
	Text string
	Tone Tone
}

// Notice is a paragraph that must not be overlooked.
type Notice struct {
	Title, Text string
	Tone        Tone
}

// List is items of prose under a heading, which may be empty.
type List struct {
	Title Heading
	Items []Item
}

// Item is an entry of a [List]. Any field may be empty.
type Item struct {
	// Lead starts the item in its Tone, and Detail follows on a line of its own.
	Lead, Text, Detail string
	Tone               Tone
}

// NewList returns a list whose items have only text.
func NewList(title Heading, texts []string) List {
	list := List{Title: title}
	for _, text := range texts {
		list.Items = append(list.Items, Item{Text: text})
	}
	return list
}

// Messages are lines of one kind that are shown as they are, and never wrapped.
type Messages struct {
	// Title heads them in Markdown. In a terminal, Label starts each.
	Title, Label string
	Lines        []string
	Tone         Tone
}

// Facts are names with values, which are shown as they are.
type Facts []Fact

// Fact is one line of [Facts]. A name that is empty continues the fact before it.
type Fact struct{ Name, Value string }

// Fold is blocks that start folded in Markdown.
type Fold struct {
	Title  string
	Blocks []Block
}

// Extra is blocks that a terminal has no room for.
type Extra []Block

// Command is a command line that a reader may copy.
type Command struct {
	Title string
	Words []string
}
