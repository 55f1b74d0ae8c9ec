package parsers

// Work returns how many bytes of the content the readers have passed, counting each as often as they did.
func (s *Scanner) Work() int { return s.content.c.Work() }

// Work returns how many bytes of the history and of the calls have been passed in the search for copies.
func (h *History) Work() int {
	if h.read == nil {
		return 0
	}
	earlier, recent := &h.read.earlier, &h.read.recent
	return earlier.results.Work + earlier.users.Work + recent.results.Work + recent.users.Work
}
