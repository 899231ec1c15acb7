package clients

import (
	"testing"
	"time"

	"github.com/redis/rueidis"
)

// With its default options, rueidis first asks whether the server is a cluster.
func newRueidis(t *testing.T) rueidis.Client {
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{address}})
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestRueidisPipelines(t *testing.T) {
	client := newRueidis(t)
	commands := make(rueidis.Commands, 1000)
	for i := range commands {
		commands[i] = client.B().Incr().Key("count").Build()
	}
	for i, reply := range client.DoMulti(t.Context(), commands...) {
		gives(t, int64(i+1))(reply.AsInt64())
	}
}

func TestRueidisCacheIsInvalidated(t *testing.T) {
	reader, writer := newRueidis(t), newRueidis(t)
	changes := map[string]rueidis.Completed{
		"write":  writer.B().Set().Key("write").Value("new").Build(),
		"delete": writer.B().Del().Key("delete").Build(),
		"expiry": writer.B().Pexpire().Key("expiry").Milliseconds(50).Build(),
		"flush":  writer.B().Flushdb().Build(),
	}
	for key, change := range changes {
		t.Run(key, func(t *testing.T) {
			read := func() rueidis.RedisResult {
				return reader.DoCache(t.Context(), reader.B().Get().Key(key).Cache(), time.Hour)
			}
			must(t, writer.Do(t.Context(), writer.B().Set().Key(key).Value("old").Build()).Error())
			gives(t, "old")(read().ToString())
			eventually(t, "a read from the client's cache", func() bool { return read().IsCacheHit() })

			must(t, writer.Do(t.Context(), change).Error())
			eventually(t, "the old value is dropped", func() bool {
				value, err := read().ToString()
				return value == "new" || rueidis.IsRedisNil(err)
			})
		})
	}
}
