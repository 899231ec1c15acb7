package cachesrv.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ObjectOutput;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.core.StringRedisTemplate;

/** An app with no code for the adapter, on the cachesrv at REDIS_PORT or the real Redis at PEER_PORT. */
class LeaseCacheTest {
    private static final String CACHESRV = "REDIS_PORT";
    private static final String REDIS = "PEER_PORT";

    @EnableAutoConfiguration
    @EnableCaching
    @Import(Products.class)
    static class App {}

    static class Products {
        @Cacheable(cacheNames = "products", key = "#id", sync = true)
        public Object find(String id, Supplier<Object> database) {
            return database.get();
        }
    }

    private final String id = UUID.randomUUID().toString();
    private final String key = "products::" + id;
    private ConfigurableApplicationContext app;
    private StringRedisTemplate redis;
    private RedisCache cache;

    private void start(String server, String... properties) {
        app = new SpringApplicationBuilder(App.class)
                .properties("spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + System.getenv(server))
                .properties("spring.cache.redis.time-to-live=6000s", "spring.cache.redis.enable-statistics=true")
                .properties("spring.main.banner-mode=off", "logging.level.root=error")
                .properties(properties)
                .run();
        redis = app.getBean(StringRedisTemplate.class);
        cache = (RedisCache) app.getBean(CacheManager.class).getCache("products");
    }

    @AfterEach
    void stop() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {CACHESRV, REDIS})
    void cachesWhatSpringsOwnManagerReads(String server) {
        start(server, "cachesrv.cache.lease=1h", "cachesrv.cache.missing-ttl=100s", "cachesrv.cache.stale-fraction=0");
        var ordinary = RedisCacheManager.create(redis.getRequiredConnectionFactory()).getCache("products");

        assertThatIllegalStateException().isThrownBy(() -> find(LeaseCacheTest::broken));
        assertThat(find(() -> "teapot")).isEqualTo("teapot");
        assertThat(find(LeaseCacheTest::broken)).isEqualTo("teapot");
        assertThat(ordinary.get(id, String.class)).isEqualTo("teapot");
        assertThat(redis.getExpire(key)).isBetween(5000L, 6000L);
        assertThat(cache.getStatistics().getHits()).isOne();

        cache.clear();
        assertThat(find(() -> null)).isNull();
        assertThat(find(LeaseCacheTest::broken)).isNull();
        assertThat(ordinary.get(id).get()).isNull();
        assertThat(redis.getExpire(key)).isBetween(1L, 100L);
    }

    @Test
    void anEvictionDuringTheLoadKeepsItOut() {
        start(CACHESRV);
        assertThat(find(() -> {
            cache.evict(id);
            return "old";
        })).isEqualTo("old");
        assertThat(redis.hasKey(key)).isFalse();
    }

    @Test
    void clearingTheCacheDuringTheLoadKeepsItOut() {
        start(CACHESRV);
        assertThat(find(cache::invalidate)).isNotNull();
        assertThat(redis.hasKey(key)).isFalse();
    }

    @Test
    void oneWaiterTakesOverFromADeadLoader() throws Exception {
        start(CACHESRV, "cachesrv.cache.lease=1m");
        send("CACHE.GET", key, "LEASE", "500");
        var loads = new AtomicInteger();
        Callable<Object> request = () -> find(loads::incrementAndGet);
        var crowd = Executors.newCachedThreadPool();
        for (var answer : crowd.invokeAll(Collections.nCopies(10, request))) {
            assertThat(answer.get()).isEqualTo(1);
        }
        crowd.shutdown();
    }

    @Test
    void aWaiterOutOfPatienceLoadsWithoutStoring() {
        start(CACHESRV, "cachesrv.cache.lease=20ms");
        send("CACHE.GET", key, "LEASE", "600000");
        assertThat(find(() -> 1)).isEqualTo(1);
        assertThat(redis.hasKey(key)).isFalse();
    }

    @Test
    void refreshesInTheBackground() {
        start(CACHESRV);
        find(() -> "old");
        send("CACHE.CLOCK", "ADVANCE", "5500000");
        var row = new CompletableFuture<Object>();
        assertThat(find(row::join)).isEqualTo("old");
        row.complete("new");
        await().until(() -> cache.get(id, String.class).equals("new"));
    }

    @Test
    void servesAnAppsOwnManagerWithTimeToIdleOrNoTtl() {
        start(CACHESRV);
        var defaults = RedisCacheConfiguration.defaultCacheConfig();
        var manager = RedisCacheManager.builder(app.getBean(LeaseCacheWriter.class))
                .withCacheConfiguration("idle", defaults.entryTtl(Duration.ofSeconds(6000)).enableTimeToIdle())
                .build();
        manager.afterPropertiesSet();
        manager.getCache("idle").get(id, () -> 1);
        manager.getCache("lasting").get(id, () -> 1);
        send("CACHE.CLOCK", "ADVANCE", "5500000");
        assertThat(manager.getCache("idle").get(id, () -> 2)).isOne();
        assertThat(redis.getExpire("idle::" + id)).isGreaterThan(5000);
        assertThat(redis.getExpire("lasting::" + id)).isEqualTo(-1);
    }

    @Test
    void canBeTurnedOff() {
        start(CACHESRV, "cachesrv.cache.enabled=false");
        assertThat(cache.getNativeCache()).isNotInstanceOf(LeaseCacheWriter.class);
    }

    private Object find(Supplier<Object> database) {
        return app.getBean(Products.class).find(id, database);
    }

    private static Object broken() {
        throw new IllegalStateException("The database is down");
    }

    private void send(String command, String... args) {
        byte[][] encoded = Arrays.stream(args).map(arg -> arg.getBytes(UTF_8)).toArray(byte[][]::new);
        try (var connection = (LettuceConnection) redis.getRequiredConnectionFactory().getConnection()) {
            connection.execute(command, new ObjectOutput<>(ByteArrayCodec.INSTANCE), encoded);
        }
    }
}
