package example.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ObjectOutput;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;

@Tag("cachesrv")
class StaleRuleTest extends ShopTest {
    @Test
    void oneRuleTakesThePlainFormFromAStampedeToOneLoad() throws Exception {
        String key = Product.cacheKey(id);
        assertThat(loadsAsHotKeyAges("plain")).isGreaterThan(STAMPEDE);

        redis.delete(key);
        repository.save(new Product(id, 999));
        cacheRule("SET", "product:*", "stale", "10s");
        try {
            assertThat(loadsAsHotKeyAges("plain")).isOne();
        } finally {
            cacheRule("DEL", "product:*");
        }
    }

    private void cacheRule(String... args) {
        byte[][] encoded = Arrays.stream(args).map(arg -> arg.getBytes(UTF_8)).toArray(byte[][]::new);
        try (var connection = (LettuceConnection) redis.getRequiredConnectionFactory().getConnection()) {
            connection.execute("CACHE.RULE", new ObjectOutput<>(ByteArrayCodec.INSTANCE), encoded);
        }
    }
}
