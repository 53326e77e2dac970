package abi_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/schedbench/schedbench/guests/abi"
)

// goldenValue is one value and its encoding.
type goldenValue struct {
	Uint    *uint64
	Int     *int64
	Bool    *bool
	String  *string
	Strings []string
	Bytes   hexBytes
}

// exchange encodes the value to e, and reports whether d holds the same one.
func (v goldenValue) exchange(e *abi.Encoder, d *abi.Decoder) bool {
	switch {
	case v.Uint != nil:
		e.Uint(*v.Uint)
		return d.Uint() == *v.Uint
	case v.Int != nil:
		e.Int(*v.Int)
		return d.Int() == *v.Int
	case v.Bool != nil:
		e.Bool(*v.Bool)
		return d.Bool() == *v.Bool
	case v.String != nil:
		e.Text(*v.String)
		return d.Text() == *v.String
	}
	e.Texts(v.Strings)
	return slices.Equal(d.Texts(), v.Strings)
}

func TestGoldenValues(t *testing.T) {
	for _, v := range readGolden[[]goldenValue](t, "values.json") {
		var e abi.Encoder
		d := abi.NewDecoder(v.Bytes)
		if same := v.exchange(&e, &d); !same || d.End() != nil || !bytes.Equal(e.Buf, v.Bytes) {
			t.Errorf("%x: decoded to the value: %t, with the error %v; the value encodes to %x", v.Bytes, same, d.End(), e.Buf)
		}
		wrong := [][]byte{append(slices.Clone(v.Bytes), 0)}
		for n := range v.Bytes {
			wrong = append(wrong, v.Bytes[:n])
		}
		for _, message := range wrong {
			d = abi.NewDecoder(message)
			v.exchange(&e, &d)
			if !errors.Is(d.End(), abi.ErrMalformed) {
				t.Errorf("%x in place of %x gave the error %v", message, v.Bytes, d.End())
			}
		}
	}
}

func TestDecoderKeepsItsFirstError(t *testing.T) {
	first := errors.New("first")
	d := abi.NewDecoder([]byte{1, 1, 'a'})
	d.Fail(first)
	if d.Uint() != 0 || d.Text() != "" || !errors.Is(d.End(), first) {
		t.Errorf("it read on after an error, or ended with %v", d.End())
	}
}

func TestAListCannotBeLongerThanItsMessage(t *testing.T) {
	d := abi.NewDecoder([]byte{0xff, 0xff, 0xff, 0xff, 0x0f, 0})
	if list := d.Texts(); list != nil || !errors.Is(d.End(), abi.ErrMalformed) {
		t.Errorf("got %d strings and the error %v", len(list), d.End())
	}
}

func TestTextOutlastsTheMessage(t *testing.T) {
	message := []byte("\x01a\x05\x02bc")
	d := abi.NewDecoder(message)
	a, _, bc := d.Text(), d.Uint(), d.Text()
	clear(message)
	if a != "a" || bc != "bc" {
		t.Errorf("got %q and %q", a, bc)
	}
}
