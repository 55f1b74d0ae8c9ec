package script

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// keywords are a call's named arguments, as pairs of name and value.
type keywords = []starlark.Tuple

// guardedBuiltins returns the names that a script sees. They hide Starlark's own, unguarded functions.
func (m *machine) guardedBuiltins() starlark.StringDict {
	names := starlark.StringDict{
		smallName: hook(smallName, func(args starlark.Tuple) (starlark.Value, error) {
			return args[0], checkSmall(args[0])
		}),
		operandName: hook(operandName, func(args starlark.Tuple) (starlark.Value, error) {
			op, err := starlark.AsInt32(args[1])
			return operand{args[0], syntax.Token(op)}, err
		}),
		receiverName: hook(receiverName, func(args starlark.Tuple) (starlark.Value, error) {
			if value, ok := args[0].(starlark.HasAttrs); ok {
				return receiver{value}, nil
			}
			return args[0], nil
		}),
	}
	for name, value := range starlark.Universe {
		if builtin, ok := value.(*starlark.Builtin); ok {
			names[name] = guard(builtin)
		}
	}
	for _, builtin := range m.extras() {
		names[builtin.Name()] = guard(builtin)
	}
	return names
}

func hook(name string, fn func(starlark.Tuple) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name,
		func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ keywords) (starlark.Value, error) {
			return fn(args)
		})
}

func checkSmall(values ...starlark.Value) error {
	if sizeOf(starlark.Tuple(values)) > maxValue {
		return errTooLarge
	}
	return nil
}

// constantTime names the functions that do not look into their receiver, or, if they have none, their argument.
// Measuring it would make a loop that fills a list quadratic.
var constantTime = []string{"add", "append", "bool", "get", "len", "pop", "setdefault", "type"}

// guard returns a function that does what builtin does, unless that would take much memory or time.
func guard(builtin *starlark.Builtin) *starlark.Builtin {
	return starlark.NewBuiltin(builtin.Name(),
		func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named keywords) (starlark.Value, error) {
			if err := checkCall(builtin, args, named); err != nil {
				return nil, err
			}
			name := builtin.Name()
			if name == "sorted" || name == "min" || name == "max" {
				args, named = guardKeys(args, named)
			}
			result, err := builtin.CallInternal(thread, args, named)
			if method, ok := result.(*starlark.Builtin); ok && builtin.Name() == "getattr" {
				return guard(method), err
			}
			return result, err
		})
}

func checkCall(builtin *starlark.Builtin, args starlark.Tuple, named keywords) error {
	self, cheap := builtin.Receiver(), slices.Contains(constantTime, builtin.Name())
	if self == nil && cheap {
		return nil
	}
	inputs := slices.Clone(args)
	for _, pair := range named {
		inputs = append(inputs, pair[1])
	}
	size := sizeOf(inputs)
	if text, ok := self.(starlark.String); ok && size <= maxValue {
		size += textGrowth(builtin.Name(), string(text), inputs)
	}
	if self != nil && !cheap {
		size += sizeOf(self)
	}
	if size > maxValue {
		return errTooLarge
	}
	return nil
}

// textGrowth bounds the result of the methods of a string that multiply their inputs.
func textGrowth(method, text string, inputs starlark.Tuple) int {
	switch {
	case method == "format":
		return product(strings.Count(text, "{"), sizeOf(inputs))
	case method == "join" && len(inputs) > 0:
		count := starlark.Len(inputs[0])
		if count < 0 {
			count = sizeOf(inputs[0]) / slotSize
		}
		return product(len(text), count)
	case method == "replace" && len(inputs) > 1:
		old, _ := starlark.AsString(inputs[0])
		return product(strings.Count(text, old), sizeOf(inputs[1]))
	}
	return 0
}

// product multiplies two sizes, and stops just past maxValue so that it cannot overflow.
func product(a, b int) int { return int(min(float64(a)*float64(b), maxValue+1)) }

// guardKeys checks what a key function returns, which a sort compares without coming back to the interpreter.
func guardKeys(args starlark.Tuple, named keywords) (starlark.Tuple, keywords) {
	checked := func(values starlark.Tuple) starlark.Tuple {
		values = slices.Clone(values)
		for i, value := range values {
			if key, ok := value.(starlark.Callable); ok {
				values[i] = starlark.NewBuiltin(key.Name(),
					func(thread *starlark.Thread, _ *starlark.Builtin, item starlark.Tuple, _ keywords) (starlark.Value, error) {
						result, err := starlark.Call(thread, key, item, nil)
						if err != nil {
							return nil, err
						}
						return result, checkSmall(result)
					})
			}
		}
		return values
	}
	named = slices.Clone(named)
	for i, pair := range named {
		named[i] = checked(pair)
	}
	return checked(args), named
}

// receiver hands out a value's methods with a guard around each.
type receiver struct{ starlark.HasAttrs }

func (r receiver) Attr(name string) (starlark.Value, error) {
	value, err := r.HasAttrs.Attr(name)
	if method, ok := value.(*starlark.Builtin); ok {
		return guard(method), err
	}
	return value, err
}

// operand is the right side of an operator. No type knows how to ^ with it, so the interpreter asks it, and it thereby
// sees both sides before anything is allocated, even those of x[f()] *= n.
type operand struct {
	starlark.Value
	op syntax.Token
}

func (o operand) Binary(_ syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	op, y := o.op, o.Value
	if update, ok := updateInPlace(op, x, y); ok {
		if err := checkSmall(y); err != nil {
			return nil, err
		}
		_, err := update.CallInternal(nil, starlark.Tuple{y}, nil)
		return x, err
	}
	if syntax.PLUS_EQ <= op && op <= syntax.GTGT_EQ {
		op += syntax.PLUS - syntax.PLUS_EQ
	}
	if operationSize(op, x, y) > maxValue {
		return nil, errTooLarge
	}
	if syntax.LT <= op && op <= syntax.NEQ {
		result, err := starlark.Compare(op, x, y)
		return starlark.Bool(result), err
	}
	return starlark.Binary(op, x, y)
}

// updateInPlace returns the method that stands for list += items or dict |= other, which change their left side.
func updateInPlace(op syntax.Token, x, y starlark.Value) (starlark.Callable, bool) {
	var method starlark.Value
	switch x := x.(type) {
	case *starlark.List:
		if _, ok := y.(starlark.Iterable); ok && op == syntax.PLUS_EQ {
			method, _ = x.Attr("extend")
		}
	case *starlark.Dict:
		if _, ok := y.(*starlark.Dict); ok && op == syntax.PIPE_EQ {
			method, _ = x.Attr("update")
		}
	}
	update, ok := method.(starlark.Callable)
	return update, ok
}

// operationSize bounds the bytes that x op y reads or makes.
func operationSize(op syntax.Token, x, y starlark.Value) int {
	switch op {
	case syntax.IN, syntax.NOT_IN:
		switch y.(type) {
		case *starlark.Dict, *starlark.Set:
			return sizeOf(x)
		}
	case syntax.PERCENT:
		if format, ok := x.(starlark.String); ok {
			return len(format) + product(strings.Count(string(format), "%"), sizeOf(y))
		}
	case syntax.STAR:
		if starlark.Len(x) < 0 {
			x, y = y, x
		}
		if times, ok := y.(starlark.Int); ok && starlark.Len(x) > 0 {
			return int(min(float64(sizeOf(x))*max(float64(times.Float()), 0), maxValue+1))
		}
	}
	return sizeOf(x) + sizeOf(y)
}
