package clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.params.SetParams;
import redis.clients.jedis.resps.Tuple;

class JedisTest {
    @AutoClose final RedisClient redis = RedisClient.create(Server.HOST, Server.PORT);

    @Test
    void storesEachType() {
        assertThat(redis.set("name", "Zoë", SetParams.setParams().nx().ex(100))).isEqualTo("OK");
        assertThat(redis.set("name", "other", SetParams.setParams().nx())).isNull();
        assertThat(redis.mget("name", "absent")).containsExactly("Zoë", null);
        assertThat(redis.ttl("name")).isBetween(1L, 100L);

        redis.hset("hash", Map.of("a", "1", "b", "2"));
        assertThat(redis.hgetAll("hash")).isEqualTo(Map.of("a", "1", "b", "2"));
        redis.zadd("ranks", Map.of("low", 1.5, "high", 9.0));
        assertThat(redis.zrangeWithScores("ranks", 0, -1)).containsExactly(new Tuple("low", 1.5), new Tuple("high", 9.0));
        assertThatThrownBy(() -> redis.incr("hash"))
                .isInstanceOf(JedisDataException.class)
                .hasMessageStartingWith("WRONGTYPE");
    }

    @Test
    void pipelinesAndRunsScripts() {
        try (var pipeline = redis.pipelined()) {
            for (int i = 0; i < 1000; i++) {
                pipeline.incr("count");
            }
        }
        String sha = redis.scriptLoad("return redis.call('INCRBY', KEYS[1], ARGV[1])");
        assertThat(redis.evalsha(sha, List.of("count"), List.of("5"))).isEqualTo(1005L);
    }

    @Test
    void watchAbortsATransaction() {
        try (var connection = new Jedis(Server.HOST, Server.PORT)) {
            connection.watch("balance");
            redis.set("balance", "10");
            var transaction = connection.multi();
            transaction.set("balance", "0");
            assertThat(transaction.exec()).isNull();
        }
        assertThat(redis.get("balance")).isEqualTo("10");
    }

    @Test
    void receivesWhatIsPublished() {
        List<String> received = new ArrayList<>();
        JedisPubSub listener = new JedisPubSub() {
            @Override
            public void onSubscribe(String channel, int count) {
                redis.publish(channel, "hello");
            }

            @Override
            public void onMessage(String channel, String message) {
                received.add(message);
                unsubscribe();
            }
        };
        redis.subscribe(listener, "news");
        assertThat(received).containsExactly("hello");
    }
}
