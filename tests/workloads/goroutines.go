// SPDX-License-Identifier: MIT

// Calls functions from goroutines whose stacks grow and whose threads change, a known number of times.
package main

import (
	"runtime"
	"sync/atomic"
	"syscall"
)

const goroutines = 20

var total int64

type cart struct{ items int64 }

type adder interface{ Size(n int) int }

//go:noinline
func (c *cart) Add(name string, n int) { c.items += int64(len(name) + n) }

//go:noinline
func (c cart) Size(n int) int { return int(c.items) + n }

//go:noinline
func label(a int, name string, b int) (string, int) { return name[1:], a + b }

func small(n int) {
	if n%2 == 0 {
		atomic.AddInt64(&total, 1)
	}
	atomic.AddInt64(&total, int64(n))
}

//go:noinline
func larger[T int | string](a, b T) T {
	if a > b {
		return a
	}
	return b
}

// Its frame is larger than a new goroutine's stack.
//
//go:noinline
func render(n int) byte {
	var page [32 << 10]byte
	for i := range page {
		page[i] = byte(i + n)
	}
	small(n) // once a goroutine
	return page[n]
}

// Leaves this thread to a goroutine that keeps it until `done`, and so goes on in another.
func changeThread(done chan bool) {
	for first := syscall.Gettid(); syscall.Gettid() == first; {
		locked := make(chan bool)
		go func() {
			runtime.LockOSThread()
			if syscall.Gettid() != first {
				runtime.UnlockOSThread()
				locked <- true
				return
			}
			locked <- true
			<-done
			runtime.UnlockOSThread()
		}()
		<-locked
	}
}

//go:noinline
func descend(id, depth int, done chan bool) int {
	var frame [256]int
	frame[depth] = id
	if depth == 0 {
		changeThread(done)
		return id * 100
	}
	return descend(id, depth-1, done) + frame[depth]/id
}

//go:noinline
func start(id int) { small(id) }

//go:noinline
func finish(id int) { atomic.AddInt64(&total, int64(id)) }

//go:noinline
func fail(id int) int {
	if id%2 == 0 {
		panic(id)
	}
	return id
}

//go:noinline
func survive(id int) {
	defer func() { recover() }()
	fail(id)
}

var sized adder = &cart{}

func main() {
	ended := make(chan bool)
	for id := 1; id <= goroutines; id++ {
		go func(id int) {
			done := make(chan bool)
			start(id)
			descend(id, 9, done)
			close(done)
			finish(id)
			render(id)
			survive(id)
			ended <- true
		}(id)
	}
	for id := 1; id <= goroutines; id++ {
		<-ended
		small(sized.Size(larger(id, 3)))
		larger("a", "b")
	}
	label(11, "tea and cake"[:total&0+3], -33)
	new(cart).Add("milk", 2)
}
