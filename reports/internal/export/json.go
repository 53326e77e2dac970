package export

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// jsonVersion rises when a field changes its meaning or goes.
const jsonVersion = 1

// jsonSites is how many functions of each profile are listed.
const jsonSites = 25

type jsonReport struct {
	FormatVersion int `json:"formatVersion"`
	jsonResult
	Earlier []jsonResult `json:"earlier,omitempty"`
	Trend   *jsonHistory `json:"trend,omitempty"`
	Base    *jsonResult  `json:"base,omitempty"`
	// Changes is what the gate writes as JSON.
	Changes json.RawMessage `json:"changes,omitempty"`
}

type jsonResult struct {
	Path       string       `json:"path"`
	Notices    []jsonNotice `json:"notices,omitempty"`
	Conclusion string       `json:"conclusion,omitempty"`
	// Confidence is the level of the intervals of the headlines' figures.
	Confidence  float64          `json:"confidence,omitempty"`
	Headlines   []jsonHeadline   `json:"headlines,omitempty"`
	Comparisons []jsonComparison `json:"comparisons"`
	Runs        []*results.Run   `json:"runs,omitempty"`
}

type jsonNotice struct {
	Severe bool   `json:"severe"`
	Title  string `json:"title"`
	Text   string `json:"text"`
}

type jsonHeadline struct {
	Plugin   string       `json:"plugin"`
	Sentence string       `json:"sentence"`
	Details  []string     `json:"details,omitempty"`
	Figures  []jsonFigure `json:"figures,omitempty"`
}

// jsonFigure is a figure of the answer.
type jsonFigure struct {
	Comparison string `json:"comparison"`
	Unit       string `json:"unit"`
	LessWork   string `json:"lessWork,omitempty"`
	jsonCell
}

type jsonComparison struct {
	ID             string          `json:"id"`
	Tier           results.Tier    `json:"tier,omitempty"`
	Plugin         string          `json:"plugin,omitempty"`
	Workload       string          `json:"workload,omitempty"`
	WorkloadSHA256 string          `json:"workloadSHA256,omitempty"`
	Nodes          int             `json:"nodes,omitempty"`
	Reference      string          `json:"reference,omitempty"`
	Pairing        results.Pairing `json:"pairing,omitempty"`
	Metrics        []jsonMetric    `json:"metrics,omitempty"`
	Breakdowns     []jsonBreakdown `json:"breakdowns,omitempty"`
	Details        []jsonDetail    `json:"details,omitempty"`
	Profiles       []jsonProfile   `json:"profiles,omitempty"`
	Problems       []string        `json:"problems,omitempty"`
}

type jsonMetric struct {
	Point          string     `json:"point,omitempty"`
	Unit           string     `json:"unit"`
	HigherIsBetter bool       `json:"higherIsBetter"`
	Statistic      string     `json:"statistic"`
	Arms           []jsonCell `json:"arms"`
}

type jsonCell struct {
	Arm        string          `json:"arm"`
	Samples    []float64       `json:"samples"`
	Value      *jsonEstimate   `json:"value"`
	Median     *jsonEstimate   `json:"median"`
	Overhead   *jsonEstimate   `json:"overhead,omitempty"`
	Difference *jsonEstimate   `json:"difference,omitempty"`
	Finding    summary.Finding `json:"verdict,omitempty"`
}

// jsonEstimate has null bounds if there were too few samples for an interval.
type jsonEstimate struct {
	Center float64  `json:"center"`
	Lo     *float64 `json:"lo"`
	Hi     *float64 `json:"hi"`
}

type jsonBreakdown struct {
	Arm     string        `json:"arm"`
	Points  []jsonShare   `json:"points"`
	AddedNs *jsonEstimate `json:"addedNsPerPod"`
}

type jsonShare struct {
	Point   string        `json:"point"`
	AddedNs *jsonEstimate `json:"addedNsPerPod"`
}

type jsonDetail struct {
	Arm        string              `json:"arm"`
	BoundPods  []int               `json:"boundPods,omitempty"`
	BoundAtNs  []float64           `json:"boundAtNs,omitempty"`
	Scheduling []float64           `json:"schedulingPercentilesNs,omitempty"`
	Latencies  []jsonLatency       `json:"latencies,omitempty"`
	Guest      *results.GuestUsage `json:"guest,omitempty"`
}

type jsonLatency struct {
	Point       string    `json:"point"`
	Percentiles []float64 `json:"percentilesNs"`
}

type jsonProfile struct {
	Arm   string              `json:"arm"`
	Kind  results.ProfileKind `json:"kind"`
	File  string              `json:"file"`
	Sites []jsonSite          `json:"sitesPerPod"`
}

type jsonSite struct {
	Function string  `json:"function"`
	Self     float64 `json:"self"`
	Total    float64 `json:"total"`
	Objects  float64 `json:"objects,omitempty"`
}

// JSON writes the report's figures, unrounded.
func JSON(w io.Writer, r *summary.Report) error {
	report := jsonReport{FormatVersion: jsonVersion, jsonResult: newJSONResult(r.Head(), true)}
	for _, s := range r.History[:len(r.History)-1] {
		report.Earlier = append(report.Earlier, newJSONResult(s, false))
	}
	if len(r.History) > 1 {
		report.Trend = newJSONHistory(r.Timeline())
	}
	if r.Changes != nil {
		var changes bytes.Buffer
		if err := r.Changes.Write(&changes, verdict.JSON); err != nil {
			return err
		}
		report.Base = new(newJSONResult(r.Base, false))
		report.Changes = changes.Bytes()
	}
	return layout.WriteJSON(w, report)
}

// newJSONResult reads the sample and profile files only if detailed is set.
func newJSONResult(s *summary.Summary, detailed bool) jsonResult {
	result := jsonResult{Path: s.Result.Path, Comparisons: []jsonComparison{}}
	for _, n := range s.Notices {
		result.Notices = append(result.Notices, jsonNotice(n))
	}
	if len(s.Answer.Headlines) > 0 {
		result.Conclusion = s.Answer.Conclusion().String()
		result.Confidence = s.Answer.Confidence
	}
	for _, h := range s.Answer.Headlines {
		result.Headlines = append(result.Headlines, newJSONHeadline(s.Answer.About(h)))
	}
	for _, folder := range s.Result.Folders {
		result.Runs = append(result.Runs, folder.Run)
	}
	for _, c := range s.Comparisons {
		out := jsonComparison{ID: c.ID, Tier: c.Tier, Plugin: c.Plugin, Workload: c.Workload, WorkloadSHA256: c.WorkloadSHA256, Nodes: c.Nodes, Reference: c.Reference, Pairing: c.Plan.Pairing}
		out.addMetrics(c)
		if detailed {
			out.addDetails(c)
			out.addProfiles(c)
		}
		result.Comparisons = append(result.Comparisons, out)
	}
	return result
}

// newJSONHeadline takes the answer about one plugin.
func newJSONHeadline(a summary.Answer) jsonHeadline {
	h := a.Headlines[0]
	headline := jsonHeadline{Plugin: h.Plugin, Sentence: a.Conclusion().String(), Details: a.Spreads()}
	for _, f := range a.Figures() {
		headline.Figures = append(headline.Figures, jsonFigure{f.Comparison.ID, f.Unit, h.LessWork(f.Arm), newJSONCell(f.Cell)})
	}
	return headline
}

func newJSONCell(cell *summary.Cell) jsonCell {
	return jsonCell{
		Arm: cell.Arm, Samples: cell.Values, Finding: cell.Finding(),
		Value: newJSONEstimate(&cell.Value), Median: newJSONEstimate(new(stats.Median(cell.Values))),
		Overhead: newJSONEstimate(cell.Overhead), Difference: newJSONEstimate(&cell.Difference),
	}
}

func (out *jsonComparison) addMetrics(c *summary.Comparison) {
	for _, m := range c.Metrics {
		metric := jsonMetric{Point: m.Point, Unit: m.Unit, HigherIsBetter: m.HigherIsBetter, Statistic: m.Statistic()}
		for _, cell := range m.Cells {
			metric.Arms = append(metric.Arms, newJSONCell(cell))
		}
		out.Metrics = append(out.Metrics, metric)
	}
	for _, b := range c.Breakdowns() {
		breakdown := jsonBreakdown{Arm: b.Arm, AddedNs: newJSONEstimate(&b.Sum.Added)}
		for _, share := range b.Shares {
			breakdown.Points = append(breakdown.Points, jsonShare{share.Point, newJSONEstimate(&share.Added)})
		}
		out.Breakdowns = append(out.Breakdowns, breakdown)
	}
}

func (out *jsonComparison) addDetails(c *summary.Comparison) {
	details, problems := c.Details()
	out.Problems = append(out.Problems, problems...)
	for _, d := range details {
		detail := jsonDetail{Arm: d.Arm, Guest: d.Guest(), Scheduling: d.Scheduling()}
		if p := d.Progress(); p != nil {
			detail.BoundPods = p.Pods
			detail.BoundAtNs = p.Median
		}
		for _, point := range c.Points() {
			if percentiles := d.Percentiles(point); percentiles != nil {
				detail.Latencies = append(detail.Latencies, jsonLatency{point, percentiles})
			}
		}
		out.Details = append(out.Details, detail)
	}
}

func (out *jsonComparison) addProfiles(c *summary.Comparison) {
	for _, file := range c.Profiles() {
		if file.Err != nil {
			out.Problems = append(out.Problems, file.Err.Error())
			continue
		}
		profile := jsonProfile{file.Arm, file.Kind, file.File, []jsonSite{}}
		for _, site := range file.Own.Top(jsonSites) {
			profile.Sites = append(profile.Sites, jsonSite(site))
		}
		out.Profiles = append(out.Profiles, profile)
	}
}

func newJSONEstimate(e *stats.Estimate) *jsonEstimate {
	switch {
	case e == nil || e.N == 0:
		return nil
	case !e.Bounded():
		return &jsonEstimate{Center: e.Center}
	}
	return &jsonEstimate{e.Center, &e.Lo, &e.Hi}
}
