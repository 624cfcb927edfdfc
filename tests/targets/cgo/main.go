// SPDX-License-Identifier: GPL-3.0-or-later

// cgo SECONDS [GOROUTINES]: stacks that cross between Go and C.
//
// One goroutine blocks in C, one blocks in Go below a callback from C, and
// GOROUTINES more are parked, three on a channel for each one in a sleep.
// Exits 1 if the C library's call was interrupted, which it never retries.
package main

// int list_datasets(void); void visit_datasets(void);
import "C"

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

//go:noinline
func openAll() {
	for C.list_datasets() == 0 {
	}
	fmt.Fprintln(os.Stderr, "cgo: interrupted")
	os.Exit(1)
}

//go:noinline
func visitAll() { C.visit_datasets() }

//export onDataset
func onDataset() {
	var ends [2]int
	if syscall.Pipe(ends[:]) == nil {
		syscall.Read(ends[0], make([]byte, 1))
	}
}

//go:noinline
func awaitJob(jobs chan int) { <-jobs }

//go:noinline
func awaitTimer() { time.Sleep(time.Hour) }

func argument(index, fallback int) int {
	if index >= len(os.Args) {
		return fallback
	}
	value, _ := strconv.Atoi(os.Args[index])
	return value
}

func main() {
	jobs := make(chan int)
	for i := argument(2, 0); i > 0; i -= 4 {
		go awaitJob(jobs)
		go awaitJob(jobs)
		go awaitJob(jobs)
		go awaitTimer()
	}
	go openAll()
	go visitAll()
	fmt.Fprintln(os.Stderr, "cgo: ready")
	time.Sleep(time.Duration(argument(1, 3)) * time.Second)
}
