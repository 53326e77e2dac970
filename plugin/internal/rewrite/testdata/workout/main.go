// Command workout prints the results of Go code that leaves and resumes functions
// in every way: stack growth, collections, goroutines, iterators, defers and panics.
package main

import (
	"iter"
	"runtime"
)

// climb grows the stack from within loops.
func climb(depth int) (sum int) {
	var frame [32]int
	for i := range frame {
		if frame[i] = i * depth; i == 7 && depth > 0 {
			sum += climb(depth - 1)
		}
		sum += frame[i/2]
	}
	return sum
}

// tangle has a loop with two ways in.
func tangle(n int) (steps int) {
	if n%2 == 1 {
		goto odd
	}
even:
	steps, n = steps+1, n/2
	if runtime.Gosched(); n == 1 {
		return steps
	} else if n%2 == 0 {
		goto even
	}
odd:
	steps, n = steps+1, 3*n+1
	goto even
}

func survive(list []int, i int) (result int) {
	for j := range 3 {
		defer func() {
			if result += j; recover() != nil {
				result += 100
			}
		}()
	}
	var missing *int
	if i == 1 {
		return *missing
	}
	return list[i] / i
}

// surviveOnce has one defer, which the compiler writes out in place, with a way back of its own for a panic.
func surviveOnce(missing *[40]int) (result int) {
	defer func() {
		if recover() != nil {
			result += 100
		}
	}()
	result = climb(50)
	return missing[3]
}

type record struct {
	id    int
	words [6]int
}

// shuffle copies and clears structs, and slices of every short length, which may overlap.
func shuffle() (sum int) {
	var records [9]record
	for i := range 200 {
		records[i%9] = record{id: i}
		records[i%9].words[i%6] = sum
		records[i%7], records[i%5] = records[i%5], records[i%7]
		sum = (sum + records[i%4].id + records[i%3].words[i%6]) % 1009
	}
	for length := range 600 {
		bytes := make([]byte, 700)
		for i := range bytes {
			bytes[i] = byte(i | 1)
		}
		*(*[40]byte)(bytes[length%50:]) = *(*[40]byte)(bytes[25:])
		clear(bytes[length%17:][:length])
		for i, b := range bytes {
			sum = (sum + i*int(b)) % 1_000_003
		}
	}
	return sum
}

func squares(yield func(int) bool) {
	for i := 0; yield(i * i); i++ {
	}
}

// compare returns a checksum of the pairs of strings that are equal, and one of the others. They
// have every small length and alignment, and differ at each place within them or just outside.
func compare() (equal, different int) {
	const text = "abcdefghijklmnopqrstuvwxyz0123456789"
	for changed := range len(text) {
		other := text[:changed] + "?" + text[changed+1:]
		for from := range 9 {
			for to := from; to <= len(text); to++ {
				if text[from:to] == other[from:to] {
					equal += changed + to
				} else {
					different += changed + to
				}
			}
		}
	}
	return equal, different
}

func main() {
	println(compare())
	println("shuffle", shuffle(), surviveOnce(nil))
	println("climb", climb(2000))
	println("tangle", tangle(27), tangle(96))
	println("survive", survive([]int{1, 2, 8}, 0), survive(nil, 1), survive([]int{1, 2, 8}, 2), survive(nil, 3))

	next, stop := iter.Pull(squares)
	defer stop()
	numbers, kept := make(chan int), map[int][]byte{}
	go func() {
		defer close(numbers)
		for range 3000 {
			n, _ := next()
			numbers <- n
		}
	}()
	for n := range numbers {
		if kept[n%101] = append(kept[n%101], make([]byte, n%1000)...); n%250_000 == 0 {
			runtime.GC()
		}
	}
	total := 0
	for key, value := range kept {
		total += key * len(value)
	}
	println("churn", len(kept), total)
}
