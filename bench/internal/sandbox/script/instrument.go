package script

import "go.starlark.net/syntax"

// The functions that instrument adds calls to. No script can name or rebind them.
const (
	smallName    = "$small"
	operandName  = "$operand"
	receiverName = "$receiver"
)

// instrument rewrites a file so that every operation whose cost depends on its operands passes through a guard:
//
//	x * y    x ^ $operand(y, *)    likewise every operator, and x *= y
//	x.name   $receiver(x).name
//	x[k]     x[$small(k)]          likewise a slice's subject, a dict's keys, and f(*x)
func instrument(file *syntax.File) {
	// The walk ends before anything changes, so that what is added is not rewritten in turn.
	var nodes []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		nodes = append(nodes, node)
		return true
	})
	for _, node := range nodes {
		switch n := node.(type) {
		case *syntax.BinaryExpr:
			// EQ is a keyword argument or a default.
			if n.Op != syntax.AND && n.Op != syntax.OR && n.Op != syntax.EQ {
				n.Op, n.Y = syntax.CIRCUMFLEX, callOf(operandName, n.Y, tokenOf(n.Op, n.OpPos))
			}
		case *syntax.AssignStmt:
			if n.Op != syntax.EQ {
				n.Op, n.RHS = syntax.CIRCUMFLEX_EQ, callOf(operandName, n.RHS, tokenOf(n.Op, n.OpPos))
			}
		case *syntax.DotExpr:
			n.X = callOf(receiverName, n.X)
		case *syntax.IndexExpr:
			n.Y = callOf(smallName, n.Y)
		case *syntax.SliceExpr:
			n.X = callOf(smallName, n.X)
		case *syntax.DictEntry:
			n.Key = callOf(smallName, n.Key)
		case *syntax.CallExpr:
			for _, arg := range n.Args {
				if spread, ok := arg.(*syntax.UnaryExpr); ok && (spread.Op == syntax.STAR || spread.Op == syntax.STARSTAR) {
					spread.X = callOf(smallName, spread.X)
				}
			}
		}
	}
}

func callOf(name string, args ...syntax.Expr) syntax.Expr {
	at := syntax.Start(args[0])
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: name}, Lparen: at, Args: args, Rparen: at}
}

func tokenOf(op syntax.Token, at syntax.Position) syntax.Expr {
	return &syntax.Literal{Token: syntax.INT, TokenPos: at, Value: int64(op)}
}
