package parsers

// Work returns how many bytes of the content the readers have passed, counting each as often as they did.
func (s *Scanner) Work() int { return s.content.c.Work() }
