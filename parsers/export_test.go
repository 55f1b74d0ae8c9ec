package parsers

import "github.com/toolhoist/toolhoist/parsers/internal/echo"

// Work returns how many bytes of the content the readers have passed, counting each as often as they did.
func (s *Scanner) Work() int { return s.content.c.Work() }

// Work returns how many bytes of the history and of the calls have been passed in the search for copies.
func (h *History) Work() int { return (*echo.History)(h).Work() }
