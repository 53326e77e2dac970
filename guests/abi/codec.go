package abi

import (
	"encoding/binary"
	"errors"
)

// Encoder builds a message. It can be used again after Reset, and then does not allocate.
type Encoder struct{ Buf []byte }

// Reset empties the message.
func (e *Encoder) Reset() { e.Buf = e.Buf[:0] }

// Uint appends an unsigned varint.
func (e *Encoder) Uint(v uint64) { e.Buf = binary.AppendUvarint(e.Buf, v) }

// Int appends a signed varint.
func (e *Encoder) Int(v int64) { e.Buf = binary.AppendVarint(e.Buf, v) }

// Len appends the length of a list.
func (e *Encoder) Len(n int) { e.Uint(uint64(n)) }

// Bool appends 0 or 1.
func (e *Encoder) Bool(v bool) {
	var b byte
	if v {
		b = 1
	}
	e.Buf = append(e.Buf, b)
}

// Bytes appends a length and b.
func (e *Encoder) Bytes(b []byte) {
	e.Len(len(b))
	e.Buf = append(e.Buf, b...)
}

// Text appends each string with its length.
func (e *Encoder) Text(texts ...string) {
	for _, s := range texts {
		e.Len(len(s))
		e.Buf = append(e.Buf, s...)
	}
}

// Texts appends a list of strings.
func (e *Encoder) Texts(list []string) {
	e.Len(len(list))
	e.Text(list...)
}

// ErrMalformed is the error of a message that is cut short, or too long.
var ErrMalformed = errors.New("malformed message")

// Decoder reads a message. After an error every read gives a zero value, so
// that the caller need only check once, at [Decoder.End].
type Decoder struct {
	message []byte
	// at is how far the message has been read. Moving it writes no pointer, which is slow in a guest.
	at int
	// text is a copy of the message from textAt on, where its first string is. All strings are cut from it.
	text   string
	textAt int
	err    error
}

// NewDecoder returns a decoder of message.
func NewDecoder(message []byte) Decoder { return Decoder{message: message} }

// NewTextDecoder is [NewDecoder] for a caller that has the message as a string too. Strings are cut from that.
func NewTextDecoder(message []byte, text string) Decoder {
	return Decoder{message: message, text: text}
}

// Fail ends decoding with err, unless it has already failed.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.at = len(d.message)
}

// End returns the first error, or [ErrMalformed] if bytes are left over.
func (d *Decoder) End() error {
	if d.at < len(d.message) {
		d.Fail(ErrMalformed)
	}
	return d.err
}

// Uint reads an unsigned varint.
func (d *Decoder) Uint() uint64 {
	if at := d.at; uint(at) < uint(len(d.message)) && d.message[at] < 0x80 {
		d.at++
		return uint64(d.message[at])
	}
	v, n := binary.Uvarint(d.message[d.at:])
	if n <= 0 {
		d.Fail(ErrMalformed)
		return 0
	}
	d.at += n
	return v
}

// Int reads a signed varint.
func (d *Decoder) Int() int64 {
	v := d.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Bool reads 0 or 1.
func (d *Decoder) Bool() bool { return d.Uint() != 0 }

// Len reads the length of a list, which cannot exceed the bytes that are left.
func (d *Decoder) Len() int {
	var n uint64
	if at := d.at; uint(at) < uint(len(d.message)) && d.message[at] < 0x80 { // As in Uint, to spare a guest the call.
		n = uint64(d.message[at])
		d.at = at + 1
	} else {
		n = d.Uint()
	}
	if n > uint64(len(d.message)-d.at) {
		d.Fail(ErrMalformed)
		return 0
	}
	return int(n)
}

// Bytes reads a string without copying it.
func (d *Decoder) Bytes() []byte {
	n := d.Len()
	d.at += n
	return d.message[d.at-n : d.at]
}

// Text reads a string that outlasts the message.
func (d *Decoder) Text() string {
	n := d.Len()
	if n == 0 {
		return ""
	}
	if d.text == "" {
		d.text = string(d.message[d.at:])
		d.textAt = d.at
	}
	d.at += n
	return d.text[d.at-d.textAt-n : d.at-d.textAt]
}

// Texts reads a list of strings.
func (d *Decoder) Texts() []string {
	n := d.Len()
	if n == 0 {
		return nil
	}
	list := make([]string, n)
	for i := range list {
		list[i] = d.Text()
	}
	return list
}
