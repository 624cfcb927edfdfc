// SPDX-License-Identifier: GPL-3.0-or-later

// The modes that cross between Go and C.

package main

// #include "foreign.h"
import "C"

import "strings"

// The tasks that C passes back to the callback onCall.
const (
	returnAtOnce = iota
	nestThenCount
	nestThenBlock
	growThenBlock
	block
	park
)

func init() {
	modes["c-spin"] = spinInC
	modes["c-calls"] = callCOften
	modes["callbacks"] = loopCallbacks
	modes["nested"] = nestCallbacks
	modes["parked"] = parkInCallback
	modes["c-thread"] = func() { C.start_thread_calling(block) }
	modes["c-thread-parked"] = func() { C.start_thread_calling(park) }
	modes["c-thread-busy"] = func() { C.start_thread_calling(returnAtOnce); ready.Done() }
	modes["c-handler"] = blockInHandler
}

func spinInC() {
	ready.Done()
	C.spin_forever()
}

func callCOften() {
	ready.Done()
	for {
		C.do_little()
	}
}

func loopCallbacks() {
	ready.Done()
	C.call_forever(nestThenCount)
}

func nestCallbacks() { C.call_back(nestThenBlock) }

func parkInCallback() { C.call_back(park) }

func blockInHandler() {
	ready.Done()
	C.block_in_handler()
}

func blockInC() {
	ready.Done()
	C.block_forever()
}

//export onCall
func onCall(task C.int) {
	switch task {
	case returnAtOnce:
		count()
	case nestThenCount:
		C.call_back(returnAtOnce)
	case nestThenBlock:
		C.call_back(growThenBlock)
	case growThenBlock:
		descend(5000, count) // moves the stack from under both calls of C
		blockInC()
	case block:
		ready.Done()
		awaitKernel()
	case park:
		ready.Done()
		awaitChannel()
	}
}

//export runModes
func runModes(names *C.char) { run(strings.Fields(C.GoString(names))) }
