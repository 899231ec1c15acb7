package clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.KeyValue;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

class LettuceClusterTest {
    @AutoClose final RedisClusterClient client = RedisClusterClient.create(RedisURI.create(Server.HOST, Server.PORT));

    @Test
    void findsTheOneNode() {
        assertThat(client.getPartitions()).singleElement().satisfies(node -> {
            assertThat(node.getUri().getPort()).isEqualTo(Server.PORT);
            assertThat(node.getSlots()).hasSize(16384);
        });
    }

    @Test
    void splitsWhatItCanBySlotAndGetsProductionsErrorForTheRest() {
        try (var connection = client.connect()) {
            var redis = connection.sync();
            redis.mset(Map.of("a", "1", "b", "2"));
            assertThat(redis.mget("a", "b")).extracting(KeyValue::getValue).containsExactly("1", "2");
            assertThatThrownBy(() -> redis.rename("a", "b")).hasMessageStartingWith("CROSSSLOT");
        }
    }

    @Test
    void servesSpringDataRedis() {
        var nodes = new RedisClusterConfiguration(List.of(Server.HOST + ":" + Server.PORT));
        var connections = new LettuceConnectionFactory(nodes);
        connections.start();
        try (var connection = connections.getClusterConnection()) {
            var redis = new StringRedisTemplate(connections);
            redis.opsForValue().set("spring:name", "Zoë");
            assertThat(redis.keys("spring:*")).containsExactly("spring:name");
            assertThat(connection.clusterGetClusterInfo().getState()).isEqualTo("ok");
        } finally {
            connections.destroy();
        }
    }
}
