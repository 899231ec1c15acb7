package clients

import (
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func goRedis(t *testing.T) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: address})
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

func TestGoRedisStoresEachType(t *testing.T) {
	ctx, client := t.Context(), goRedis(t)
	gives(t, true)(client.SetNX(ctx, "name", "Zoë", time.Minute).Result())
	gives(t, []any{"Zoë", nil})(client.MGet(ctx, "name", "absent").Result())
	gives(t, int64(1))(client.HSet(ctx, "user", "name", "Zoë").Result())
	gives(t, map[string]string{"name": "Zoë"})(client.HGetAll(ctx, "user").Result())
	ranks := []redis.Z{{Score: 1.5, Member: "low"}, {Score: 9, Member: "high"}}
	gives(t, int64(2))(client.ZAdd(ctx, "ranks", ranks...).Result())
	gives(t, ranks)(client.ZRangeWithScores(ctx, "ranks", 0, -1).Result())
}

func TestGoRedisWatchAbortsATransaction(t *testing.T) {
	ctx, client := t.Context(), goRedis(t)
	err := client.Watch(ctx, func(tx *redis.Tx) error {
		must(t, client.Set(ctx, "balance", 10, 0).Err())
		_, err := tx.TxPipelined(ctx, func(queued redis.Pipeliner) error {
			return queued.Set(ctx, "balance", 0, 0).Err()
		})
		return err
	}, "balance")
	if !errors.Is(err, redis.TxFailedErr) {
		t.Fatalf("got %v, want an aborted transaction", err)
	}
	gives(t, 10)(client.Get(ctx, "balance").Int())
}

func TestGoRedisLoadsAScriptOnFirstUse(t *testing.T) {
	ctx, client := t.Context(), goRedis(t)
	add := redis.NewScript("return redis.call('INCRBY', KEYS[1], ARGV[1])")
	gives(t, 2)(add.Run(ctx, client, []string{"sum"}, 2).Int())
	gives(t, 5)(add.EvalSha(ctx, client, []string{"sum"}, 3).Int())
}

func TestGoRedisReceivesWhatIsPublished(t *testing.T) {
	ctx, client := t.Context(), goRedis(t)
	subscription := client.Subscribe(ctx, "news")
	defer subscription.Close()
	gives[any](t, &redis.Subscription{Kind: "subscribe", Channel: "news", Count: 1})(subscription.Receive(ctx))
	gives(t, int64(1))(client.Publish(ctx, "news", "hello").Result())
	gives(t, &redis.Message{Channel: "news", Payload: "hello"})(subscription.ReceiveMessage(ctx))
}

func TestGoRedisReadsAStreamInAGroup(t *testing.T) {
	ctx, client := t.Context(), goRedis(t)
	order := map[string]any{"item": "book"}
	must(t, client.XGroupCreateMkStream(ctx, "orders", "packers", "$").Err())
	gives(t, "1-1")(client.XAdd(ctx, &redis.XAddArgs{Stream: "orders", ID: "1-1", Values: order}).Result())
	read := &redis.XReadGroupArgs{Group: "packers", Consumer: "one", Streams: []string{"orders", ">"}}
	want := []redis.XStream{{Stream: "orders", Messages: []redis.XMessage{{ID: "1-1", Values: order}}}}
	gives(t, want)(client.XReadGroup(ctx, read).Result())
	gives(t, int64(1))(client.XAck(ctx, "orders", "packers", "1-1").Result())
}
