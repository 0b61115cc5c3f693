// An etcd lock client on the concurrency package, driven by the line protocol of harness/client.py.
//
// Usage: etcd-client TTL_SECONDS ENDPOINT...
//
// The imports are those of 3.4. harness/systems/etcd.py rewrites them for 3.5.
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/clientv3"
	"go.etcd.io/etcd/clientv3/concurrency"
	pb "go.etcd.io/etcd/etcdserver/etcdserverpb"
	"go.etcd.io/etcd/version"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
)

type locker struct {
	ttl       int
	endpoints []string
	client    *clientv3.Client
	session   *concurrency.Session
	mutex     *concurrency.Mutex

	// Written by the interceptors, on the library's goroutines.
	guard      sync.Mutex
	requests   int
	grantedTTL int64
	renewsVia  chan string
}

// observedStream counts watches and reports renewals.
type observedStream struct {
	grpc.ClientStream
	owner *locker
}

func (s observedStream) SendMsg(message interface{}) error {
	if request, ok := message.(*pb.WatchRequest); ok && request.GetCreateRequest() != nil {
		s.owner.addRequests(1)
	}
	return s.ClientStream.SendMsg(message)
}

func (s observedStream) RecvMsg(message interface{}) error {
	err := s.ClientStream.RecvMsg(message)
	if reply, ok := message.(*pb.LeaseKeepAliveResponse); ok && err == nil {
		fmt.Println("note renewed", reply.TTL)
	}
	return err
}

func (l *locker) addRequests(count int) int {
	l.guard.Lock()
	defer l.guard.Unlock()
	l.requests += count
	return l.requests
}

func (l *locker) onCall(ctx context.Context, method string, request, reply interface{},
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	l.addRequests(1)
	var server peer.Peer
	err := invoke(ctx, method, request, reply, conn, append(options, grpc.Peer(&server))...)
	fmt.Println("note", path.Base(method), "at", server.Addr)
	if grant, ok := reply.(*pb.LeaseGrantResponse); ok && err == nil {
		l.grantedTTL = grant.TTL
	}
	return err
}

func (l *locker) onStream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, options...)
	if err != nil {
		return nil, err
	}
	if server, ok := peer.FromContext(stream.Context()); ok && path.Base(method) == "LeaseKeepAlive" {
		fmt.Println("server", server.Addr)
		select {
		case l.renewsVia <- server.Addr.String():
		default:
		}
	}
	return observedStream{stream, l}, nil
}

func (l *locker) newSession() error {
	session, err := concurrency.NewSession(l.client, concurrency.WithTTL(l.ttl))
	if err == nil {
		l.session = session
	}
	return err
}

func (l *locker) sessionIsDone() bool {
	select {
	case <-l.session.Done():
		return true
	default:
		return false
	}
}

// open dials every endpoint. The balancer picks the member that carries the renewals, so to get a
// particular one it starts afresh until that one is picked.
func (l *locker) open(via string) error {
	for {
		l.renewsVia = make(chan string, 1)
		client, err := clientv3.New(clientv3.Config{
			Endpoints:   l.endpoints,
			DialTimeout: 5 * time.Second,
			DialOptions: []grpc.DialOption{
				grpc.WithChainUnaryInterceptor(l.onCall), grpc.WithChainStreamInterceptor(l.onStream)},
		})
		if err != nil {
			return err
		}
		l.client = client
		if err := l.newSession(); err != nil {
			return err
		}
		if picked := <-l.renewsVia; via == "any" || picked == via {
			return nil
		}
		l.session.Close()
		client.Close()
	}
}

func (l *locker) acquire() string {
	before := l.addRequests(0)
	var err error
	if l.sessionIsDone() {
		err = l.newSession()
	}
	if err == nil {
		l.mutex = concurrency.NewMutex(l.session, "/lock")
		err = l.mutex.Lock(context.Background())
	}
	requests := l.addRequests(0) - before
	if err != nil {
		return fmt.Sprint("failed ", requests, " ", err)
	}
	fmt.Println("claim", l.mutex.Key())
	// The key's create revision, which Mutex keeps to itself.
	token := reflect.ValueOf(l.mutex).Elem().FieldByName("myRev").Int()
	return fmt.Sprint("granted ", requests, " ", token)
}

func reportLoss(session *concurrency.Session, released <-chan struct{}) {
	select {
	case <-session.Done():
		fmt.Println("lost")
	case <-released:
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func main() {
	if os.Args[1] == "--version" {
		fmt.Println(version.Version)
		return
	}
	ttl, err := strconv.Atoi(os.Args[1])
	exitOn(err)
	l := &locker{ttl: ttl, endpoints: os.Args[2:]}
	var released chan struct{}
	fmt.Println("started")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch words := strings.Fields(lines.Text()); words[0] {
		case "open":
			exitOn(l.open(words[1]))
			fmt.Println("opened", l.grantedTTL)
		case "acquire":
			reply := l.acquire()
			fmt.Println(reply)
			if strings.HasPrefix(reply, "granted") {
				released = make(chan struct{})
				go reportLoss(l.session, released)
			}
		case "check":
			fmt.Println("checked", !l.sessionIsDone())
		case "release":
			close(released)
			if err := l.mutex.Unlock(context.Background()); err != nil {
				fmt.Println("note unlock:", err)
			}
			fmt.Println("released")
		case "close":
			l.session.Close()
			l.client.Close()
			return
		}
	}
}
