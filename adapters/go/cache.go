// Package cachesrv is stampede-proof caching on cachesrv's leases, for go-redis.
// On Redis it is plain cache-aside.
package cachesrv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// A waiter must outlast the lease of a loader that died, and then its successor's load.
const leasesToWait = 3

// Options are a Cache's settings. A zero field takes its default.
type Options struct {
	// Lease is how long a load may take before another caller takes over. The default is 5 s.
	Lease time.Duration
	// MissingTTL is how long a loader's nil pointer is remembered. The default is 5 s.
	MissingTTL time.Duration
	// StaleFraction is the last part of the TTL, in which a read starts a reload in the
	// background. The default is 0.1, and -1 turns it off.
	StaleFraction float64
	// Marshal and Unmarshal default to those of encoding/json.
	Marshal   func(value any) ([]byte, error)
	Unmarshal func(stored []byte, value any) error
	// OnRefreshError is told when a reload in the background fails. The default logs with slog.
	OnRefreshError func(key string, err error)
}

// A Cache lets one caller load a key, among all goroutines of all processes.
// Make one for each client. It is safe for concurrent use.
type Cache struct {
	client      redis.UniversalClient
	options     Options
	lacksLeases atomic.Bool
	nextPolls   sync.Map // a key's *poll
}

// New returns a Cache on the client's connections.
func New(client redis.UniversalClient, options Options) *Cache {
	options.Lease = cmp.Or(options.Lease, 5*time.Second)
	options.MissingTTL = cmp.Or(options.MissingTTL, 5*time.Second)
	options.StaleFraction = max(0, cmp.Or(options.StaleFraction, 0.1))
	if options.Marshal == nil {
		options.Marshal = json.Marshal
	}
	if options.Unmarshal == nil {
		options.Unmarshal = json.Unmarshal
	}
	if options.OnRefreshError == nil {
		options.OnRefreshError = func(key string, err error) {
			slog.Error("cachesrv: could not refresh", "key", key, "error", err)
		}
	}
	return &Cache{client: client, options: options}
}

// GetOrLoad returns the cached value, or else calls load and caches its result for ttl.
// For a row that does not exist, have load return a nil pointer and no error.
//
// To invalidate, delete the key: a load that began before the delete is not stored.
func GetOrLoad[T any](
	ctx context.Context, cache *Cache, key string, ttl time.Duration,
	load func(context.Context) (T, error),
) (T, error) {
	var value T
	if ttl < time.Millisecond {
		return value, fmt.Errorf("cachesrv: the TTL must be at least 1ms, not %v", ttl)
	}
	stored, err := cache.getOrLoad(ctx, key, ttl, func(ctx context.Context) (entry, error) {
		loaded, err := load(ctx)
		if err != nil {
			return entry{}, err
		}
		stored, err := cache.options.Marshal(loaded)
		if isNilPointer(loaded) {
			return entry{stored, min(ttl, cache.options.MissingTTL)}, err
		}
		return entry{stored, ttl}, err
	})
	if err == nil {
		err = cache.options.Unmarshal(stored, &value)
	}
	return value, err
}

type entry struct {
	stored []byte
	ttl    time.Duration
}

type loader func(context.Context) (entry, error)

func (c *Cache) getOrLoad(ctx context.Context, key string, ttl time.Duration, load loader) ([]byte, error) {
	deadline := time.Now().Add(c.options.Lease * leasesToWait)
	found, err := c.read(ctx, key, ttl)
	for err == nil && found.busy && time.Now().Before(deadline) {
		found, err = c.poll(ctx, key, ttl)
	}
	switch {
	case err != nil:
		return nil, err
	case found.busy:
		loaded, err := load(ctx)
		return loaded.stored, err
	case !found.hit:
		return c.fill(ctx, key, found.token, load)
	case found.token != "":
		go c.refresh(context.WithoutCancel(ctx), key, found.token, load)
	}
	return []byte(found.stored), nil
}

func (c *Cache) fill(ctx context.Context, key, token string, load loader) ([]byte, error) {
	// Others wait for this lease, so it must end even if our caller has gone, or load panics.
	lasting := context.WithoutCancel(ctx)
	loadFailed := true
	defer func() {
		if loadFailed && token != "" {
			// The loader's error is the one to report, and the lease runs out by itself.
			_ = c.client.Do(lasting, "CACHE.RELEASE", key, token).Err()
		}
	}()
	loaded, err := load(ctx)
	if err != nil {
		return nil, err
	}
	loadFailed = false

	if token == "" {
		return loaded.stored, c.client.Set(ctx, key, loaded.stored, loaded.ttl).Err()
	}
	err = c.client.Do(lasting, "CACHE.SET", key, loaded.stored, token, "PX", loaded.ttl.Milliseconds()).Err()
	if errors.Is(err, redis.Nil) {
		err = nil // A write or a delete overtook the load.
	}
	return loaded.stored, err
}

func (c *Cache) refresh(ctx context.Context, key, token string, load loader) {
	// No caller can recover on this goroutine, as net/http does on a request's.
	defer func() {
		if cause := recover(); cause != nil {
			c.options.OnRefreshError(key, fmt.Errorf("the loader panicked: %v", cause))
		}
	}()
	if _, err := c.fill(ctx, key, token, load); err != nil {
		c.options.OnRefreshError(key, err)
	}
}

func isNilPointer(value any) bool {
	reflected := reflect.ValueOf(value)
	return value == nil || reflected.Kind() == reflect.Pointer && reflected.IsNil()
}
