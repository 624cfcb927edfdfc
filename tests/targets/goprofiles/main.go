// SPDX-License-Identifier: GPL-3.0-or-later

// Goprofiles writes Go's own profiles of itself: cpu.pprof, block.pprof, heap.pprof and goroutine.pprof.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"
)

var sum int

//go:noinline
func compute() {
	var usage syscall.Rusage
	for usage.Utime.Nano() < int64(100*time.Millisecond) && syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		for i := 0; i < 1000000; i++ {
			sum += i
		}
	}
}

//go:noinline
func await() {
	<-time.After(20 * time.Millisecond)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name + ".pprof")
	must(err)
	return file
}

func main() {
	runtime.SetBlockProfileRate(1)
	must(pprof.StartCPUProfile(create("cpu")))
	compute()
	pprof.StopCPUProfile()
	await()
	for _, name := range []string{"block", "heap", "goroutine"} {
		must(pprof.Lookup(name).WriteTo(create(name), 0))
	}
}
