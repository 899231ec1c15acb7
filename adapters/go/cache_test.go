// The tests run against the cachesrv at REDIS_PORT and the real Redis at PEER_PORT.
package cachesrv_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cachesrv"

	"github.com/redis/go-redis/v9"
)

const ttl = 100 * time.Minute

var errDown = errors.New("the database is down")

type product struct{ Price int }

type loader = func(context.Context) (*product, error)

func priced(price int) loader {
	return func(context.Context) (*product, error) { return &product{price}, nil }
}

func broken(context.Context) (*product, error) { return nil, errDown }

type shop struct {
	*testing.T
	client *redis.Client
	cache  *cachesrv.Cache
	key    string
}

func open(t *testing.T, port string, options cachesrv.Options) shop {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + os.Getenv(port)})
	t.Cleanup(func() { client.Close() })
	return shop{t, client, cachesrv.New(client, options), rand.Text()}
}

func onBothServers(t *testing.T, options cachesrv.Options, test func(shop)) {
	t.Run("cachesrv", func(t *testing.T) { test(open(t, "REDIS_PORT", options)) })
	t.Run("redis", func(t *testing.T) { test(open(t, "PEER_PORT", options)) })
}

func (s shop) get(load loader) (*product, error) {
	return cachesrv.GetOrLoad(s.Context(), s.cache, s.key, ttl, load)
}

func (s shop) wantPrice(price int, load loader) {
	s.Helper()
	if got, err := s.get(load); err != nil || got == nil || got.Price != price {
		s.Errorf("got %v and %v, want the price %d", got, err, price)
	}
}

func (s shop) stored() string { return s.client.Get(s.Context(), s.key).Val() }

func (s shop) send(command ...any) {
	s.Helper()
	if err := s.client.Do(s.Context(), command...).Err(); err != nil {
		s.Fatal(err)
	}
}

func TestCachesJSONThatTheOrdinaryClientReads(t *testing.T) {
	onBothServers(t, cachesrv.Options{}, func(s shop) {
		s.wantPrice(1, priced(1))
		s.wantPrice(1, broken)
		if left := s.client.TTL(s.Context(), s.key).Val(); s.stored() != `{"Price":1}` || left < ttl/2 {
			s.Errorf("stored %q for %v", s.stored(), left)
		}
	})
}

func TestRemembersAMissingRowBriefly(t *testing.T) {
	onBothServers(t, cachesrv.Options{MissingTTL: time.Minute, StaleFraction: -1}, func(s shop) {
		for _, load := range []loader{func(context.Context) (*product, error) { return nil, nil }, broken} {
			if got, err := s.get(load); got != nil || err != nil {
				s.Errorf("got %v and %v, want nothing", got, err)
			}
		}
		if left := s.client.TTL(s.Context(), s.key).Val(); left <= 0 || left > time.Minute {
			s.Errorf("stored for %v", left)
		}
	})
}

func TestAFailedLoadIsReportedAndTheNextCallerLoads(t *testing.T) {
	onBothServers(t, cachesrv.Options{Lease: time.Hour}, func(s shop) {
		if _, err := s.get(broken); !errors.Is(err, errDown) {
			s.Errorf("got %v", err)
		}
		ctx, cancel := context.WithCancel(s.Context())
		_, err := cachesrv.GetOrLoad(ctx, s.cache, s.key, ttl, func(ctx context.Context) (int, error) {
			cancel()
			return 0, ctx.Err()
		})
		if !errors.Is(err, context.Canceled) {
			s.Errorf("got %v", err)
		}
		s.wantPrice(1, priced(1))
	})
}

func TestReportsTheServersErrors(t *testing.T) {
	onBothServers(t, cachesrv.Options{}, func(s shop) {
		s.send("RPUSH", s.key, "item")
		if _, err := s.get(priced(1)); !redis.HasErrorPrefix(err, "WRONGTYPE") {
			s.Errorf("got %v", err)
		}
	})
}

func TestADeleteDuringTheLoadKeepsItOut(t *testing.T) {
	s := open(t, "REDIS_PORT", cachesrv.Options{})
	s.wantPrice(1, func(context.Context) (*product, error) {
		s.send("DEL", s.key)
		return &product{1}, nil
	})
	s.wantPrice(2, priced(2))
}

func TestOneWaiterTakesOverFromADeadLoader(t *testing.T) {
	s := open(t, "REDIS_PORT", cachesrv.Options{Lease: time.Minute})
	s.send("CACHE.GET", s.key, "LEASE", 200)
	var loads atomic.Int32
	var crowd sync.WaitGroup
	for range 10 {
		crowd.Go(func() {
			s.wantPrice(1, func(context.Context) (*product, error) { return &product{int(loads.Add(1))}, nil })
		})
	}
	crowd.Wait()
}

func TestAWaiterStopsWithItsContext(t *testing.T) {
	s := open(t, "REDIS_PORT", cachesrv.Options{Lease: time.Hour})
	s.send("CACHE.GET", s.key, "LEASE", 600_000)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := cachesrv.GetOrLoad(ctx, s.cache, s.key, ttl, broken); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAWaiterOutOfPatienceLoadsWithoutStoring(t *testing.T) {
	s := open(t, "REDIS_PORT", cachesrv.Options{Lease: 20 * time.Millisecond})
	s.send("CACHE.GET", s.key, "LEASE", 600_000)
	s.wantPrice(1, priced(1))
	s.wantPrice(2, priced(2))
}

func TestRefreshesInTheBackgroundAndSurvivesAPanic(t *testing.T) {
	failures := make(chan error)
	s := open(t, "REDIS_PORT", cachesrv.Options{OnRefreshError: func(_ string, err error) { failures <- err }})
	s.wantPrice(1, priced(1))
	s.send("CACHE.CLOCK", "ADVANCE", (95 * time.Minute).Milliseconds())
	s.wantPrice(1, func(context.Context) (*product, error) { panic(errDown) })
	if err := <-failures; !strings.Contains(err.Error(), errDown.Error()) {
		t.Errorf("got %v", err)
	}

	returned := make(chan struct{})
	s.wantPrice(1, func(context.Context) (*product, error) {
		<-returned
		return &product{2}, nil
	})
	close(returned)
	for s.stored() != `{"Price":2}` {
		time.Sleep(10 * time.Millisecond)
	}
}
