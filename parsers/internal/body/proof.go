package body

import (
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// progress is how far a reader has come, and so how much the text itself proves.
type progress struct {
	count       int  // the results so far
	named       bool // an offered tool has been named
	inArguments bool // a tool has been named and its arguments have opened
	restSkipped bool // the cursor is past all that belongs to the call which has failed
	nameOnly    bool // a call has had nothing but its name
	ordinaryXML bool // the first result named no offered tool, after a tag that any XML may have
	bracketed   bool // the calls are unmarked and begin with { or [, as a sentence seldom does
}

// setback is a way in which an attempt to read a call ends without one.
type setback uint8

const (
	notACall   setback = iota // {"city": "Oslo"}
	brokenList                // [stop(), 7]
	cutInHead                 // [get_wea
	unclosed                  // get_weather(location="Os
	malformed                 // {"name": "get_weather", "arguments": {"location" 7 7}}
	tooLong                   // past MaxCall
)

// isMarkupDespite reports whether text that has failed in this way is still markup, to be dropped with a fault. If it is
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
// Whether an opener is only mentioned, as in "the <tool_call> tag", is for the caller to tell.
func (r *Reader) isMarkupDespite(f setback) bool {
	if r.unmarked {
		switch f {
		case cutInHead:
			return r.named && r.bracketed || r.count > 0
		case unclosed:
			return r.named || r.inArguments || r.count > 0
		case malformed:
			return r.inArguments && r.readsJSON()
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
func (r *Reader) mismatch(f setback) error {
	if r.isMarkupDespite(f) {
		return literal.ErrSyntax
	}
	return ErrNoMatch
}

// provenCall reports whether the opener alone proves a call, so that looser forms of one may be read after it.
func (r *Reader) provenCall() bool { return r.trust == marker.Certain }

// needsOfferedTool reports whether nothing but an offered tool's name can prove a call.
func (r *Reader) needsOfferedTool() bool { return r.trust == marker.OnlyOffered }

func (r *Reader) readsJSON() bool {
	_, ok := r.format.Body.(Envelope)
	return ok
}
