// SPDX-License-Identifier: GPL-3.0-or-later

// An HTTP server that prints its port.  Each path but / has one fault.  BACKEND is the port of its backend.
package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

var stock sync.Mutex

func chargeCard(http.ResponseWriter, *http.Request) {
	if reply, err := http.Get("http://127.0.0.1:" + os.Getenv("BACKEND")); err == nil {
		reply.Body.Close()
	}
}

func reserveStock(http.ResponseWriter, *http.Request) {
	stock.Lock()
	defer stock.Unlock()
	time.Sleep(100 * time.Millisecond)
}

func sendMail(queue chan string) {
	for range queue {
	}
}

func expireSessions() {
	for {
		time.Sleep(200 * time.Millisecond)
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	for i := 0; i < 20; i++ {
		go sendMail(make(chan string))
	}
	go expireSessions()
	http.HandleFunc("/charge", chargeCard)
	http.HandleFunc("/reserve", reserveStock)
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	panic(http.Serve(listener, nil))
}
