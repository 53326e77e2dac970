package wasmbin

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf8"
)

var errCutShort = errors.New("it is cut short")

// reader reads the format's basic values. After an error every read gives zero.
type reader struct {
	data []byte
	at   int
	err  error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.at = len(r.data)
}

func (r *reader) failf(format string, values ...any) { r.fail(fmt.Errorf(format, values...)) }

func (r *reader) more() bool { return r.at < len(r.data) }

// end returns the first error, or an error if bytes are left over.
func (r *reader) end() error {
	if r.more() {
		r.failf("%d bytes are left over", len(r.data)-r.at)
	}
	return r.err
}

// since returns what has been read from start on.
func (r *reader) since(start int) []byte { return r.data[start:r.at:r.at] }

func (r *reader) byte() byte {
	if !r.more() {
		r.fail(errCutShort)
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

func (r *reader) bytes(n uint32) []byte {
	if uint64(n) > uint64(len(r.data)-r.at) {
		r.fail(errCutShort)
		return nil
	}
	r.at += int(n)
	return r.since(r.at - int(n))
}

// leb reads a LEB128 number of at most maxBytes, and returns how many bits it had.
func (r *reader) leb(maxBytes int) (value uint64, bits int) {
	for bits < 7*maxBytes {
		b := r.byte()
		value, bits = value|uint64(b&0x7f)<<bits, bits+7
		if b < 0x80 {
			return value, bits
		}
	}
	r.failf("a number is longer than %d bytes", maxBytes)
	return 0, bits
}

func (r *reader) u32() uint32 {
	value, _ := r.leb(5)
	if value > math.MaxUint32 {
		r.failf("%d does not fit in 32 bits", value)
		return 0
	}
	return uint32(value)
}

// s33 reads a signed number, as in an i32.const or a block's type.
func (r *reader) s33() int64 {
	value, bits := r.leb(5)
	return int64(value) << (64 - bits) >> (64 - bits)
}

// index reads the number of one of count things.
func (r *reader) index(what string, count uint32) uint32 {
	index := r.u32()
	if index >= count {
		r.failf("there is no %s %d", what, index)
		return 0
	}
	return index
}

func (r *reader) sized() []byte { return r.bytes(r.u32()) }

func (r *reader) name() string {
	name := r.sized()
	if !utf8.Valid(name) {
		r.failf("the name %.40q is not UTF-8", name)
	}
	return string(name)
}

// each calls item for each element of a vector, until an error.
func (r *reader) each(item func()) {
	for n := r.u32(); n > 0 && r.err == nil; n-- {
		item()
	}
}

func vector[T any](r *reader, item func() T) (list []T) {
	r.each(func() { list = append(list, item()) })
	return list
}

// valueType refuses the typed references of later versions. wazero's validator
// lets some through that its compiler then misreads as instructions.
func (r *reader) valueType() ValueType {
	t := ValueType(r.byte())
	if (t < v128 || t > I32) && t != funcRef && t != externRef {
		r.failf("the type %#02x is not in WebAssembly 2.0", t)
	}
	return t
}

func (r *reader) flag() bool {
	b := r.byte()
	if b > 1 {
		r.failf("a flag is %#x, not 0 or 1", b)
	}
	return b == 1
}

func (r *reader) limits() (minimum uint32, maximum *uint32) {
	hasMax, minimum := r.flag(), r.u32()
	if hasMax {
		maximum = new(r.u32())
	}
	return minimum, maximum
}
