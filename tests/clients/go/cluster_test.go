package clients

import (
	"context"
	"testing"
	"time"

	"cachesrv"

	"github.com/redis/go-redis/v9"
)

func goRedisCluster(t *testing.T) *redis.ClusterClient {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{address}})
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

func TestClusterStoresKeysOfAnySlot(t *testing.T) {
	ctx, client := t.Context(), goRedisCluster(t)
	_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.Set(ctx, "a", "1", 0)
		pipe.Set(ctx, "b", "2", 0)
		return nil
	})
	must(t, err)
	gives(t, "2")(client.Get(ctx, "b").Result())
	shards, err := client.ClusterShards(ctx).Result()
	gives(t, 1)(len(shards), err)
	gives(t, []redis.SlotRange{{Start: 0, End: 16383}})(shards[0].Slots, nil)
}

func TestClusterKeepsACommandToOneSlot(t *testing.T) {
	ctx, client := t.Context(), goRedisCluster(t)
	must(t, client.Watch(ctx, func(tx *redis.Tx) error {
		_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
			pipe.SAdd(ctx, "{user}:a", "x")
			pipe.SAdd(ctx, "{user}:b", "x")
			return nil
		})
		return err
	}, "{user}:a"))
	gives(t, []string{"x"})(client.SInter(ctx, "{user}:a", "{user}:b").Result())
	gives(t, true)(redis.HasErrorPrefix(client.SInter(ctx, "a", "b").Err(), "CROSSSLOT"), nil)
}

func TestClusterWorksWithTheAdapter(t *testing.T) {
	cache := cachesrv.New(goRedisCluster(t), cachesrv.Options{})
	for _, price := range []int{1, 2} {
		load := func(context.Context) (int, error) { return price, nil }
		gives(t, 1)(cachesrv.GetOrLoad(t.Context(), cache, "product:1", time.Minute, load))
	}
}
