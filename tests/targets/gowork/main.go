// SPDX-License-Identifier: GPL-3.0-or-later

// gowork MODE...: starts a goroutine for each mode, prints a line, and runs until its input ends.
//
// The modes in this file need no C. Built as a shared library, it is run by gohost.c.
package main

import (
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A mode calls ready.Done just before it starts its main loop or blocks.
var ready sync.WaitGroup

var modes = map[string]func(){
	"spin":     spin,
	"clock":    readClock,
	"garbage":  makeGarbage,
	"grow":     growStacks,
	"signals":  takeSignals,
	"inlined":  callInlined,
	"waits":    waitEachWay,
	"eager":    overloadCPUs,
	"exchange": exchange,
	"spawn":    spawnChildren,
	"deep":     parkDeep,
}

var (
	counter uint64
	kept    [4096]*[]byte
	never   = make(chan int)
	report  = "ready"
)

//go:noinline
func count() { counter++ }

func spin() {
	ready.Done()
	for {
		count()
	}
}

func readClock() {
	ready.Done()
	for start := time.Now(); ; {
		counter += uint64(time.Since(start)) + uint64(time.Now().Unix())
	}
}

func makeGarbage() {
	ready.Done()
	for i := 0; ; i++ {
		block := make([]byte, 16+i%5000)
		kept[i%len(kept)] = &block
	}
}

//go:noinline
func descend(depth int, bottom func()) {
	if depth > 0 {
		descend(depth-1, bottom)
	} else {
		bottom()
	}
}

func growStack(done chan int) {
	descend(200, count)
	done <- 0
}

func growStacks() {
	done := make(chan int)
	ready.Done()
	for {
		go growStack(done)
		<-done
	}
}

func takeSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1)
	runtime.LockOSThread()
	pid, tid := syscall.Getpid(), syscall.Gettid()
	ready.Done()
	for syscall.Tgkill(pid, tid, syscall.SIGUSR1) == nil {
	}
}

func spawnChildren() {
	ready.Done()
	for {
		if pid, err := syscall.ForkExec("/bin/true", []string{"true"}, nil); err == nil {
			syscall.Wait4(pid, nil, 0, nil)
		}
	}
}

// Reports its callers as the runtime sees them, in the form of wprof --lines.
//
//go:noinline
func reportCallers() {
	addresses := make([]uintptr, 16)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(2, addresses)])
	report = ""
	for frame, _ := frames.Next(); frame.Function != "main.callInlined"; frame, _ = frames.Next() {
		file := frame.File[strings.LastIndex(frame.File, "/")+1:]
		report = frame.Function + " (" + file + ":" + strconv.Itoa(frame.Line) + ");" + report
	}
	ready.Done()
	syscall.Pause()
}

func innerInlined() { reportCallers() }

func outerInlined() {
	counter++
	innerInlined()
}

//go:noinline
func holdInlined() { outerInlined() }

func callInlined() { holdInlined() }

func awaitChannel() { <-never }

func awaitEither() {
	select {
	case <-never:
	case <-time.After(time.Hour):
	}
}

func awaitPipe() {
	if reader, writer, err := os.Pipe(); err == nil {
		reader.Read(make([]byte, 1))
		writer.Close()
	}
}

func awaitKernel() {
	var ends [2]int
	if syscall.Pipe(ends[:]) == nil {
		syscall.Read(ends[0], make([]byte, 1))
	}
}

func awaitLocked() {
	runtime.LockOSThread()
	<-never
}

func waitEachWay() {
	for _, wait := range []func(){awaitChannel, awaitChannel, awaitChannel, awaitEither, awaitPipe,
		awaitKernel, awaitLocked} {
		go wait()
	}
	ready.Done()
}

func yieldForever() {
	for {
		runtime.Gosched()
	}
}

// 100,000 goroutines that all wait for CPU.
func overloadCPUs() {
	gate := make(chan int)
	for i := 0; i < 100000; i++ {
		go func() {
			<-gate
			yieldForever()
		}()
	}
	close(gate)
	ready.Done()
}

func passOn(from, to chan int) {
	for {
		to <- <-from
	}
}

// A ring of 20 goroutines, none of which waits for more than microseconds.
func exchange() {
	first := make(chan int, 1)
	from := first
	for i := 1; i < 20; i++ {
		to := make(chan int)
		go passOn(from, to)
		from = to
	}
	go passOn(from, first)
	first <- 0
	ready.Done()
}

func parkDeep() {
	descend(3000, func() {
		ready.Done()
		<-never
	})
}

func run(names []string) {
	for _, name := range names {
		ready.Add(1)
		go modes[name]()
		ready.Wait()
	}
	os.Stdout.WriteString(report + "\n")
	os.Stdin.Read(make([]byte, 1))
}

func main() { run(os.Args[1:]) }
