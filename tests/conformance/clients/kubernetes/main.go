// A lock client on client-go's leader election, driven by the line protocol of harness/client.py.
//
// Usage: kubernetes-client SETTINGS_AS_JSON
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// Durations are in nanoseconds.
type settings struct {
	Server, Token, Lease, Release                           string
	LeaseDuration, RenewDeadline, RetryPeriod, RestartDelay time.Duration
}

// A controller stands for one life of the program, with one identity.
type controller struct {
	settings
	lock     resourcelock.Interface
	elector  *leaderelection.LeaderElector
	started  chan context.Context
	leading  context.Context
	cancel   context.CancelFunc
	returned chan struct{}
}

// observedTransport notes the requests that fail.
type observedTransport struct{ http.RoundTripper }

func (t observedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		fmt.Println("note", request.Method, "failed")
	} else if response.StatusCode >= http.StatusBadRequest {
		fmt.Println("note", request.Method, response.StatusCode)
	}
	return response, err
}

func newController(s settings) *controller {
	c := &controller{settings: s, started: make(chan context.Context, 1)}
	// The server's certificate is one that it made for itself. The limit on requests is kube-scheduler's.
	config := &rest.Config{Host: "https://" + s.Server, BearerToken: s.Token, QPS: 50, Burst: 100,
		TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return observedTransport{next} })
	var err error
	c.lock, err = resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, "default", s.Lease,
		resourcelock.ResourceLockConfig{Identity: string(uuid.NewUUID())}, config, s.RenewDeadline)
	exitOn(err)
	c.elector, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:            c.lock,
		LeaseDuration:   s.LeaseDuration,
		RenewDeadline:   s.RenewDeadline,
		RetryPeriod:     s.RetryPeriod,
		ReleaseOnCancel: s.Release == "on-cancel",
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { c.started <- leading },
			OnStoppedLeading: func() {},
		},
	})
	exitOn(err)
	return c
}

func (c *controller) acquire() {
	running, cancel := context.WithCancel(context.Background())
	c.cancel, c.returned = cancel, make(chan struct{})
	go func() {
		c.elector.Run(running)
		if running.Err() == nil {
			fmt.Println("lost")
		}
		close(c.returned)
	}()
	c.leading = <-c.started
}

// release says whether the program still led.
func (c *controller) release() bool {
	led := c.leading.Err() == nil
	c.cancel()
	<-c.returned
	if led && c.Release == "when-done" {
		c.clear()
	}
	return led
}

// clear is the program's own release, which never clears a successor's Lease.
func (c *controller) clear() {
	limited, cancel := context.WithTimeout(context.Background(), c.RenewDeadline)
	defer cancel()
	for {
		record, _, err := c.lock.Get(limited)
		if err != nil || record.HolderIdentity != c.lock.Identity() {
			return
		}
		record.HolderIdentity, record.LeaseDurationSeconds, record.RenewTime = "", 1, metav1.Now()
		if !errors.IsConflict(c.lock.Update(limited, *record)) {
			return
		}
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func main() {
	var s settings
	exitOn(json.Unmarshal([]byte(os.Args[1]), &s))
	c := newController(s)
	var restarts time.Time
	fmt.Println("started")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch strings.Fields(lines.Text())[0] {
		case "open":
			fmt.Println("server", s.Server)
			fmt.Println("opened")
		case "acquire":
			time.Sleep(time.Until(restarts))
			c.acquire()
			fmt.Println("granted 0")
		case "check":
			fmt.Println("checked", c.leading.Err() == nil)
		case "release":
			if !c.release() {
				c, restarts = newController(s), time.Now().Add(s.RestartDelay)
			}
			fmt.Println("released")
		case "close":
			return
		}
	}
}
