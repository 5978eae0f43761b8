// SPDX-License-Identifier: MIT

// Calls serve() 40 times. Each call gives up its thread; every other one, to a second goroutine.
package main

import "runtime"

var pages [][]byte

func work(done chan bool) {
	pages = append(pages, make([]byte, 4096))
	done <- true
}

//go:noinline
func serve(parks int) {
	if parks == 0 {
		runtime.Gosched()
		return
	}
	done := make(chan bool)
	go work(done)
	<-done
}

func main() {
	runtime.GOMAXPROCS(1)
	for i := 0; i < 40; i++ {
		serve(i % 2)
	}
}
