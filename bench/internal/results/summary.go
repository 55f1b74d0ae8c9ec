package results

import (
	"cmp"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/voice"
)

// VoiceLimits are the live-voice bar. Times are in seconds.
type VoiceLimits struct {
	Score     float64 `json:"score"`
	FirstWord float64 `json:"first_word_seconds"`
	Reply     float64 `json:"reply_seconds"`
}

// Filled returns the limits with the default for each that is zero.
func (l VoiceLimits) Filled() VoiceLimits {
	times := voice.Limits{}.Filled()
	return VoiceLimits{
		cmp.Or(l.Score, 90), cmp.Or(l.FirstWord, times.FirstWord.Seconds()), cmp.Or(l.Reply, times.Reply.Seconds()),
	}
}

// Summary holds the figures of some trials.
type Summary struct {
	Raw       Side     `json:"raw"`
	Parsed    *Side    `json:"parsed,omitempty"`
	Proxied   Side     `json:"proxied"`
	Lift      float64  `json:"lift"`
	Lifts     Lifts    `json:"lifts"`
	Published *float64 `json:"published,omitempty"`
}

// Group is the summary of one surface or other group of tasks.
type Group struct {
	Name string `json:"name"`
	Summary
}

// Lifts split the lift by its source, where every task has a parsed side.
type Lifts struct {
	Total     Difference  `json:"total"`                           // raw to proxied
	Parser    *Difference `json:"parser,omitempty"`                // raw to parsed
	Prompting *Difference `json:"prompting_and_retries,omitempty"` // parsed to proxied
}

// Side holds one side's figures. Rates are percentages. Times leave out failed replies, and are zero if unknown.
type Side struct {
	Score     float64  `json:"score"`
	Passed    float64  `json:"passed"`              // trials with the full score
	RightTool float64  `json:"right_tool"`          // trials with the right choice of tool
	CallRate  *float64 `json:"call_rate,omitempty"` // trials with a call, of those that need one
	Replies   int      `json:"replies"`
	Markup    int      `json:"markup"` // replies whose text holds markup
	task.CallCounts

	FirstToken      float64 `json:"first_token_seconds,omitempty"` // median
	FirstWord       float64 `json:"first_word_seconds,omitempty"`  // median, of the replies with text
	ReplySeconds    float64 `json:"reply_seconds,omitempty"`       // mean
	ReplyP95        float64 `json:"reply_p95_seconds,omitempty"`
	TaskSeconds     float64 `json:"task_seconds,omitempty"` // mean
	TokensPerSecond float64 `json:"tokens_per_second,omitempty"`

	Dialogue *Dialogue `json:"dialogue,omitempty"`

	Verdict Verdict            `json:"verdict,omitempty"`
	Causes  map[task.Cause]int `json:"causes"`
	Blame   map[Blame]int      `json:"blame"`
}

// Verdict holds a side against the live-voice bar.
type Verdict string

// The verdicts.
const (
	Ready             Verdict = "ready"
	TooSlow           Verdict = "too_slow"
	Inaccurate        Verdict = "inaccurate"
	InaccurateAndSlow Verdict = "inaccurate_and_slow"
)

// Pick chooses one side of a trial.
type Pick func(Trial) *Attempt

// RawSide is the Pick of the raw side.
func RawSide(t Trial) *Attempt { return &t.Raw }

// ParsedSide is the Pick of the parsed side, which may be nil.
func ParsedSide(t Trial) *Attempt { return t.Parsed }

// ProxiedSide is the Pick of the proxied side.
func ProxiedSide(t Trial) *Attempt { return &t.Proxied }

// Summarise works out every figure from the trials.
func (r *Results) Summarise() {
	tasks := map[string]task.Info{}
	var groups []string
	for _, info := range r.Suite.Tasks {
		tasks[info.ID] = info
		if !slices.Contains(groups, info.Group) {
			groups = append(groups, info.Group)
		}
	}
	s := summariser{tasks, r.Suite.Voice, r.Suite.VoiceLimits.Filled()}
	for _, run := range r.Models {
		s.voice = r.Suite.Voice && run.Complete // the tasks that a run has not reached could overturn a verdict
		run.Summary, run.Groups = s.summary(run.Trials), []Group{}
		byGroup := map[string][]Trial{}
		for _, trial := range run.Trials {
			group := tasks[trial.Task].Group
			byGroup[group] = append(byGroup[group], trial)
		}
		for _, name := range groups {
			trials := byGroup[name]
			if len(trials) > 0 {
				run.Groups = append(run.Groups, Group{name, s.summary(trials)})
			}
		}
		baseline := r.Baseline(run)
		if baseline != nil {
			run.Persona.Gain = new(Compare(Scores(baseline.Trials, ProxiedSide), Scores(run.Trials, ProxiedSide)))
		}
	}
}

// summariser works out figures from trials, given what the suite says of their tasks.
type summariser struct {
	tasks  map[string]task.Info
	voice  bool
	limits VoiceLimits
}

func (s summariser) summary(trials []Trial) Summary {
	sum := Summary{Raw: s.side(trials, RawSide), Proxied: s.side(trials, ProxiedSide)}
	if len(trials) == 0 {
		return sum
	}
	raw, proxied := Scores(trials, RawSide), Scores(trials, ProxiedSide)
	sum.Lift, sum.Lifts.Total = Round(sum.Proxied.Score-sum.Raw.Score), Compare(raw, proxied)
	if !slices.ContainsFunc(trials, func(t Trial) bool { return t.Parsed == nil }) {
		parsed := Scores(trials, ParsedSide)
		sum.Parsed = new(s.side(trials, ParsedSide))
		sum.Lifts.Parser, sum.Lifts.Prompting = new(Compare(raw, parsed)), new(Compare(parsed, proxied))
	}
	var published []float64
	for _, trial := range trials {
		if trial.Published != nil {
			published = append(published, *trial.Published)
		}
	}
	if len(published) == len(trials) {
		sum.Published = new(Mean(published))
	}
	return sum
}

func (s summariser) side(trials []Trial, pick Pick) Side {
	side := Side{Causes: map[task.Cause]int{}, Blame: map[Blame]int{}}
	var passed, rightTool, called []float64
	var timing timing
	failedMustPass := false
	for _, trial := range trials {
		attempt := pick(trial)
		passed = append(passed, percent(attempt.Score == task.FullScore))
		rightTool = append(rightTool, percent(attempt.RightTool))
		failedMustPass = failedMustPass || s.tasks[trial.Task].MustPass && attempt.Standing() < Passes
		side.Add(attempt.CallCounts)
		if s.tasks[trial.Task].NeedsCall {
			hasCall := func(t Turn) bool { return len(t.Reply.Calls) > 0 }
			called = append(called, percent(slices.ContainsFunc(attempt.Turns, hasCall)))
		}
		if attempt.Cause != "" {
			side.Causes[attempt.Cause]++
			side.Blame[attempt.Blame]++
		}
		for _, turn := range attempt.Turns {
			side.Replies++
			if turn.Reply.Markup {
				side.Markup++
			}
		}
		timing.add(attempt)
	}
	var scores []float64
	for _, score := range Scores(trials, pick) {
		scores = append(scores, score)
	}
	side.Score, side.Passed, side.RightTool = Mean(scores), Mean(passed), Mean(rightTool)
	if len(called) > 0 {
		side.CallRate = new(Mean(called))
	}
	timing.fill(&side)
	side.Dialogue = dialogueOf(trials, pick)
	if s.voice && len(trials) > 0 {
		side.Verdict = s.limits.verdict(side, failedMustPass)
	}
	return side
}

// timing collects seconds from the replies that did not fail. tokenSeconds is that of those with a token count.
type timing struct {
	firstTokens, firstWords, replies, tasks []float64
	tokens, tokenSeconds                    float64
}

func (t *timing) add(attempt *Attempt) {
	before := len(t.replies)
	for _, turn := range attempt.Turns {
		reply := turn.Reply
		if reply.Error != "" || reply.Seconds == 0 {
			continue
		}
		t.replies = append(t.replies, reply.Seconds)
		if reply.FirstToken > 0 {
			t.firstTokens = append(t.firstTokens, reply.FirstToken)
		}
		if reply.FirstWord > 0 && !reply.Silent() {
			t.firstWords = append(t.firstWords, reply.FirstWord)
		}
		if reply.CompletionTokens > 0 {
			t.tokens, t.tokenSeconds = t.tokens+float64(reply.CompletionTokens), t.tokenSeconds+reply.Seconds
		}
	}
	if len(t.replies) > before {
		t.tasks = append(t.tasks, attempt.Seconds())
	}
}

func (t *timing) fill(side *Side) {
	side.FirstToken, side.ReplyP95 = Quantile(t.firstTokens, 0.5), Quantile(t.replies, 0.95)
	side.FirstWord = Quantile(t.firstWords, 0.5)
	side.ReplySeconds, side.TaskSeconds = Mean(t.replies), Mean(t.tasks)
	if t.tokens > 0 {
		side.TokensPerSecond = Round(t.tokens / t.tokenSeconds)
	}
}

// Slowness is the worse of a side's two times, as a multiple of its limit.
func (l VoiceLimits) Slowness(side Side) float64 {
	return max(side.FirstWord/l.FirstWord, side.ReplySeconds/l.Reply)
}

func (l VoiceLimits) verdict(side Side, failedMustPass bool) Verdict {
	accurate := side.Score >= l.Score && !failedMustPass
	quick := l.Slowness(side) <= 1
	switch {
	case accurate && quick:
		return Ready
	case accurate:
		return TooSlow
	case quick:
		return Inaccurate
	}
	return InaccurateAndSlow
}

func percent(yes bool) float64 {
	if yes {
		return 100
	}
	return 0
}
