// SPDX-License-Identifier: MIT

// Calls a function 2,000 times while signals keep preempting the goroutine.
package main

import (
	"runtime"
	"sync/atomic"
)

var total, done int32

//go:noinline
func step() { total++ }

//go:noinline
func outer() { step() }

func main() {
	runtime.GOMAXPROCS(2)
	go func() {
		for atomic.LoadInt32(&done) == 0 {
			runtime.GC()
		}
	}()
	for i := 0; i < 2000; i++ {
		outer()
	}
	atomic.StoreInt32(&done, 1)
}
