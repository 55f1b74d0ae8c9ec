package prose

// bullet is how far a line has come in the markers that begin an item of a list, as in "- " or "2. * ". What follows them
// is a block of its own, such as a block quote or a code fence.
type bullet uint8

const (
	noBullet    bullet = iota
	inNumber           // "12"
	afterBullet        // "-" or "12."
	itemStart          // "- "
)

// next returns the state after the byte b, which beginsLine if only blanks precede it.
func (s bullet) next(b byte, beginsLine bool) bullet {
	mayBegin := beginsLine || s == itemStart
	switch {
	case '0' <= b && b <= '9' && (mayBegin || s == inNumber):
		return inNumber
	case (b == '-' || b == '*' || b == '+') && mayBegin, (b == '.' || b == ')') && s == inNumber:
		return afterBullet
	case (b == ' ' || b == '\t') && s >= afterBullet:
		return itemStart
	}
	return noBullet
}
