package proxy

import (
	"crypto/tls"
	"time"
)

// Backend is a server and the way in which it is asked.
type Backend struct {
	// URL is the server's address, its base URL or its chat route.
	URL string
	// Model replaces the name that the client asked for.
	Model string
	// Key is sent as a bearer token. Without one, and without Config.APIKey, the client's Authorization is passed on.
	Key string
	// TLS holds the settings for an https URL; nil for the system's.
	TLS *tls.Config
	// Timeout is how long the server may stay silent; 10 minutes if zero.
	Timeout time.Duration
	// FirstTokenTimeout is how long the server may take to begin a reply, or to send an unstreamed one; no limit if zero.
	FirstTokenTimeout time.Duration
	// Fallback names the model or quorum that answers when this one fails before any output has gone out.
	Fallback string

	// Tools is "auto" (if empty), "native" to never adapt a request, or "prompt" to always put the tools in the prompt.
	Tools string
	// Thinking is "auto" (if empty), or "off" to switch reasoning off unless the request has its own switch.
	Thinking string
	// ThinkOpen says that the chat template opens a reasoning block.
	ThinkOpen bool
	// Strict delivers only marked or structured calls, outside reasoning, that fit an offered tool's schema.
	Strict bool
	// Retries is how often a failed reply is asked for again. The command's default is 1.
	Retries int
	// RetryTimeout is how long the retries of one request may take before they speak; 30 seconds if zero.
	RetryTimeout time.Duration
	// FallbackText is said when a reply would otherwise hold neither text nor a call, or its call was dropped.
	// If it is empty, a built-in sentence is said for a dropped call.
	FallbackText string
	// NoFallbackText keeps the built-in sentence from being said.
	NoFallbackText bool
	// Safe names, with commas between, the tools that do no harm if run unasked. A doubtful call of one is delivered.
	Safe string
	// Guarded names, with commas between, the tools that must not run by mistake. A doubtful call of one is withheld.
	Guarded string
	// Translate says whether Responses, Messages and Ollama's API go through the chain: "always", "never" to pass them
	// on unread, or "auto" (if empty) to pass on only a provider's own routes and what cannot be translated.
	Translate string

	// MinConfidence withholds a call whose probability, by the backend's logprobs, is lower. Zero asks for none.
	MinConfidence float64
	// FollowUp is "all", or tools' names with commas between. After a reply that is only prose, a call of one of them is
	// forced, and delivered if it reaches MinConfidence.
	FollowUp string
	// Examples is "auto", or the path of a suite, to give the model the tools as signatures and example turns.
	Examples string
	// Warm is the path of a chat request, as JSON, whose prompt the backend reads at the start and after it restarts.
	Warm string
}

// Quorum asks several models at once and delivers the calls on which enough of them agree.
type Quorum struct {
	// Members are names from Config.Models or Config.Quorums.
	Members []string
	// Need is how many must agree; a majority if zero.
	Need int
	// Match is "arguments" (if empty), or "name" to vote on the tool alone.
	Match string
	// Timeout is how long a member has to vote; no limit of its own if zero.
	Timeout time.Duration
	// Fallback names the model that answers when the members do not agree on a call.
	Fallback string
	// Hedge starts the fallback together with the members.
	Hedge bool
	// FallbackText is said when a reply would otherwise hold neither text nor a call.
	FallbackText string
	// NoFallbackText keeps the built-in sentence from being said.
	NoFallbackText bool
}
