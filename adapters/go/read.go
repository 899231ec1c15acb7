package cachesrv

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const pollInterval = 20 * time.Millisecond

// An answer is what a read found.
type answer struct {
	hit    bool
	busy   bool // Another caller is loading.
	stored string
	token  string
}

// forOthers leaves out the token, which is for one caller.
func (a answer) forOthers() answer {
	return answer{hit: a.hit, stored: a.stored, busy: a.busy || !a.hit && a.token != ""}
}

func (c *Cache) read(ctx context.Context, key string, ttl time.Duration) (answer, error) {
	if !c.lacksLeases.Load() {
		stale := int64(float64(ttl.Milliseconds()) * c.options.StaleFraction)
		reply, err := c.client.Do(ctx, "CACHE.GET", key, "LEASE", c.options.Lease.Milliseconds(), "STALE", stale).Slice()
		switch {
		case err == nil:
			return parseAnswer(reply)
		case redis.HasErrorPrefix(err, "unknown command"):
			c.lacksLeases.Store(true)
		case !redis.HasErrorPrefix(err, "too many leases"):
			return answer{}, err
		}
	}
	stored, err := c.client.Get(ctx, key).Result()
	if errors.Is(err, redis.Nil) {
		return answer{}, nil
	}
	return answer{hit: true, stored: stored}, err
}

func parseAnswer(reply []any) (answer, error) {
	if len(reply) != 3 {
		return answer{}, fmt.Errorf("cachesrv: CACHE.GET gave %d items, not 3", len(reply))
	}
	stored, hit := reply[1].(string)
	token, _ := reply[2].(string)
	return answer{hit: hit, busy: reply[0] == "busy", stored: stored, token: token}, nil
}

type poll struct {
	done   chan struct{}
	answer answer
	err    error
}

// poll reads again shortly, in one request for all who wait for this key.
func (c *Cache) poll(ctx context.Context, key string, ttl time.Duration) (answer, error) {
	entry, joined := c.nextPolls.LoadOrStore(key, &poll{done: make(chan struct{}), answer: answer{busy: true}})
	next := entry.(*poll)
	if joined {
		select {
		case <-next.done:
			return next.answer, next.err
		case <-ctx.Done():
			return answer{}, ctx.Err()
		}
	}

	defer close(next.done)
	time.Sleep(pollInterval)
	// Nobody joins a poll that was sent: its answer might predate their delete.
	c.nextPolls.Delete(key)
	if err := ctx.Err(); err != nil {
		return answer{}, err
	}
	// The others depend on this request, and a token in a lost reply would hold them up.
	found, err := c.read(context.WithoutCancel(ctx), key, ttl)
	next.answer, next.err = found.forOthers(), err
	return found, err
}
