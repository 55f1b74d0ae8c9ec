package parsers

import "github.com/toolhoist/toolhoist/parsers/internal/literal"

// trust says how much an opener proves.
type trust uint8

const (
	certain     trust = iota // it is a marker, as <tool_call> is: what cannot be read after it is dropped
	ambiguous                // it is also ordinary text, as <action> is, unless a call follows
	onlyOffered              // it is also ordinary text, as >>> is, unless a call of an offered tool follows
)

// progress is how far a reader has come, and so how much the text itself proves.
type progress struct {
	count       int  // the results so far
	named       bool // an offered tool has been named
	inArguments bool // a tool has been named and its arguments have opened
	bracketed   bool // the calls are unmarked and begin with { or [, as a sentence seldom does
}

// failure is a way in which an attempt to read a call ends without one.
type failure uint8

const (
	notACall   failure = iota // {"city": "Oslo"}
	brokenList                // [stop(), 7]
	cutInHead                 // [get_wea
	unclosed                  // get_weather(location="Os
	malformed                 // {"name": "get_weather", "arguments": {"location" 7 7}}
	tooLong                   // past maxCall
)

// committed reports whether text that has failed in this way is still markup, to be dropped with a fault. If it is
// not, the cursor goes back and the text is prose. Readers try, and ask here when they fail:
//
//	            certain opener  other opener  unmarked
//	notACall    yes             no            no
//	brokenList  yes             yes           no
//	cutInHead   yes             if named      if named and bracketed, or after a result
//	unclosed    yes             yes           if named or in arguments, or after a result
//	malformed   yes             yes           if in the arguments of JSON
//	tooLong     yes             yes           if in arguments
//
// Whether an opener is only mentioned, as in "the <tool_call> tag", depends on the text around it: see mentions.go.
func (r *callReader) committed(f failure) bool {
	if r.origin == Unmarked {
		switch f {
		case cutInHead:
			return r.named && r.bracketed || r.count > 0
		case unclosed:
			return r.named || r.inArguments || r.count > 0
		case malformed:
			return r.inArguments && r.dialect == &bareJSON
		case tooLong:
			return r.inArguments
		default:
			return false
		}
	}
	switch f {
	case notACall:
		return r.provenCall()
	case cutInHead:
		return r.provenCall() || r.named
	default:
		return true
	}
}

// mismatch returns the error for a value that is well formed but no call.
func (r *callReader) mismatch(f failure) error {
	if r.committed(f) {
		return literal.ErrSyntax
	}
	return errNoMatch
}

// provenCall reports whether the opener alone proves a call, so that looser forms of one may be read after it.
func (r *callReader) provenCall() bool { return r.trust == certain }

// needsOfferedTool reports whether nothing but an offered tool's name can prove a call.
func (r *callReader) needsOfferedTool() bool { return r.trust == onlyOffered }
