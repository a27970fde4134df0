package sandbox

import (
	"net"
	"sync"
	"time"
)

// Trouble is what a Relay does to its connections. The zero value is none.
type Trouble struct {
	// Delay holds up each piece of data, in both directions.
	Delay time.Duration
	// Cut holds all data back and closes nothing, as a partition does. What was held arrives afterwards.
	Cut bool
	// DropEvery ends a connection in place of every nth piece of a reply, so a request lands and its answer is lost.
	DropEvery int
}

// Relay passes TCP connections on to one of the sandbox's servers, as a network that can go wrong.
type Relay struct {
	// Address is host:port.
	Address string

	listener net.Listener

	mu      sync.Mutex
	changed *sync.Cond
	trouble Trouble
	replies int
}

// NewRelay starts a relay to target, which is host:port. The caller closes it.
func NewRelay(target string) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{Address: listener.Addr().String(), listener: listener}
	r.changed = sync.NewCond(&r.mu)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.join(client, target)
		}
	}()
	return r, nil
}

// Set replaces the trouble, also for connections that are open.
func (r *Relay) Set(trouble Trouble) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trouble = trouble
	r.replies = 0
	r.changed.Broadcast()
}

// Close refuses further connections. Those that are open last until either side ends them.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.Set(Trouble{})
}

func (r *Relay) join(client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go r.pass(server, client, toServer)
	r.pass(client, server, toClient)
}

// direction is the way that data flows through a relay.
type direction int

const (
	toServer direction = iota
	toClient
)

func (r *Relay) pass(to, from net.Conn, way direction) {
	defer func() { _ = to.Close() }()
	piece := make([]byte, 64<<10)
	for {
		n, err := from.Read(piece)
		// The end of a connection is held up too: nobody hears of it through a partition.
		delay, drop := r.admit(way)
		time.Sleep(delay)
		if err != nil || drop {
			return
		}
		if _, err := to.Write(piece[:n]); err != nil {
			return
		}
	}
}

func (r *Relay) admit(way direction) (delay time.Duration, drop bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.trouble.Cut {
		r.changed.Wait()
	}
	if way == toClient && r.trouble.DropEvery > 0 {
		r.replies++
		drop = r.replies%r.trouble.DropEvery == 0
	}
	return r.trouble.Delay, drop
}
