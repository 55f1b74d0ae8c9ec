// Package quickconn reads and writes TCP sockets on Linux with raw system calls.
//
// Go tells its scheduler before each ordinary call that it may block, which wakes the runtime's monitor thread. For a
// proxy that sleeps between tokens, that costs about as much as relaying the token. The sockets are non-blocking, so
// the notice can be left out.
package quickconn
