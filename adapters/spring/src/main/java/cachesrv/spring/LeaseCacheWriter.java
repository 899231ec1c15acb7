package cachesrv.spring;

import cachesrv.spring.Commands.Answer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.NullValue;
import org.springframework.data.redis.RedisSystemException;
import org.springframework.data.redis.cache.CacheStatistics;
import org.springframework.data.redis.cache.CacheStatisticsCollector;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializer;

/**
 * Spring's cache writer, with {@code @Cacheable(sync = true)} and {@code Cache.get(key, loader)} on
 * leases: among all threads of all instances, one caller loads a key, and a load that began before
 * an eviction is not stored.
 *
 * <p>An app that builds its own cache manager passes this bean to {@code RedisCacheManager.builder}.
 */
public final class LeaseCacheWriter implements RedisCacheWriter {
    /** A waiter must outlast the lease of a loader that died, and then its successor's load. */
    private static final int LEASES_TO_WAIT = 3;

    /** How Spring's cache stores a null, whatever the serializer. */
    private static final byte[] NULL = RedisSerializer.java().serialize(NullValue.INSTANCE);

    private static final Log log = LogFactory.getLog(LeaseCacheWriter.class);

    private final LettuceConnectionFactory connections;
    private final LeaseProperties properties;
    private final Executor background;
    private final CacheStatisticsCollector statistics;
    private final Commands commands;
    private final RedisCacheWriter plain;
    private final Polls polls = new Polls();

    public LeaseCacheWriter(LettuceConnectionFactory connections, LeaseProperties properties, Executor background) {
        this(connections, properties, background, CacheStatisticsCollector.none());
    }

    private LeaseCacheWriter(
            LettuceConnectionFactory connections,
            LeaseProperties properties,
            Executor background,
            CacheStatisticsCollector statistics) {
        this.connections = connections;
        this.properties = properties;
        this.background = background;
        this.statistics = statistics;
        commands = new Commands(connections);
        // By default Spring evicts in the background, so the next read could still find the old value.
        plain = RedisCacheWriter.create(connections, writer ->
                writer.immediateWrites().batchStrategy(commands::clear).collectStatistics(statistics));
    }

    @Override
    public byte[] get(String name, byte[] key, Supplier<byte[]> loader, @Nullable Duration ttl, boolean timeToIdle) {
        var load = new Load(name, key, loader, ttl == null || ttl.isNegative() ? Duration.ZERO : ttl);
        // With time-to-idle, a key that is read never ages.
        long staleMillis = timeToIdle ? 0 : (long) (load.ttl.toMillis() * properties.staleFraction());
        Answer answer = readUntilFree(key, staleMillis);
        byte[] stored = answer.stored();
        statistics.incGets(name);
        if (stored == null) {
            statistics.incMisses(name);
            return answer.busy() ? loader.get() : fill(load, answer.token());
        }
        statistics.incHits(name);
        if (answer.token() != null) {
            refresh(load, answer.token());
        } else if (timeToIdle && !load.ttl.isZero() && !Arrays.equals(stored, NULL)) {
            execute(connection -> connection.keyCommands().pExpire(key, load.ttl.toMillis()));
        }
        return stored;
    }

    /** A zero TTL means no expiry. */
    private record Load(String cache, byte[] key, Supplier<byte[]> loader, Duration ttl) {}

    private Answer readUntilFree(byte[] key, long staleMillis) {
        long deadline = System.nanoTime() + properties.lease().toNanos() * LEASES_TO_WAIT;
        Supplier<Answer> read = () -> commands.read(key, properties.lease(), staleMillis);
        Answer answer = read.get();
        try {
            while (answer.busy() && System.nanoTime() - deadline < 0) {
                answer = polls.await(key, read);
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new RedisSystemException("Interrupted while another caller loads the key", interrupt);
        }
        return answer;
    }

    private byte[] fill(Load load, byte @Nullable [] token) {
        byte[] stored;
        try {
            stored = load.loader.get();
        } catch (RuntimeException | Error failure) {
            release(load, token, failure);
            throw failure;
        }
        Duration ttl = load.ttl;
        if (Arrays.equals(stored, NULL) && (ttl.isZero() || ttl.compareTo(properties.missingTtl()) > 0)) {
            ttl = properties.missingTtl();
        }
        if (token == null) {
            plain.put(load.cache, load.key, stored, ttl);
        } else {
            commands.fill(load.key, stored, token, ttl);
            statistics.incPuts(load.cache);
        }
        return stored;
    }

    private void refresh(Load load, byte[] token) {
        try {
            background.execute(() -> {
                try {
                    fill(load, token);
                } catch (RuntimeException failure) {
                    log.warn("Could not refresh a key of the cache " + load.cache, failure);
                }
            });
        } catch (RejectedExecutionException full) {
            release(load, token, full);
            log.warn("Could not start to refresh a key of the cache " + load.cache, full);
        }
    }

    private void release(Load load, byte @Nullable [] token, Throwable reason) {
        try {
            if (token != null) {
                commands.release(load.key, token);
            }
        } catch (RuntimeException failure) {
            // The lease runs out by itself.
            reason.addSuppressed(failure);
        }
    }

    @Override
    public RedisCacheWriter withStatisticsCollector(CacheStatisticsCollector collector) {
        return new LeaseCacheWriter(connections, properties, background, collector);
    }

    // The rest is Spring's own.

    @Override
    public byte @Nullable [] get(String name, byte[] key) {
        return plain.get(name, key);
    }

    @Override
    public byte @Nullable [] get(String name, byte[] key, @Nullable Duration ttl) {
        return plain.get(name, key, ttl);
    }

    @Override
    public boolean supportsAsyncRetrieve() {
        return plain.supportsAsyncRetrieve();
    }

    @Override
    public CompletableFuture<byte[]> retrieve(String name, byte[] key, @Nullable Duration ttl) {
        return plain.retrieve(name, key, ttl);
    }

    @Override
    public void put(String name, byte[] key, byte[] value, @Nullable Duration ttl) {
        plain.put(name, key, value, ttl);
    }

    @Override
    public CompletableFuture<Void> store(String name, byte[] key, byte[] value, @Nullable Duration ttl) {
        return plain.store(name, key, value, ttl);
    }

    @Override
    public byte @Nullable [] putIfAbsent(String name, byte[] key, byte[] value, @Nullable Duration ttl) {
        return plain.putIfAbsent(name, key, value, ttl);
    }

    @Override
    public void evict(String name, byte[] key) {
        plain.evict(name, key);
    }

    @Override
    public boolean evictIfPresent(String name, byte[] key) {
        return plain.evictIfPresent(name, key);
    }

    @Override
    public void clear(String name, byte[] pattern) {
        plain.clear(name, pattern);
    }

    @Override
    public boolean invalidate(String name, byte[] pattern) {
        return plain.invalidate(name, pattern);
    }

    @Override
    public void clearStatistics(String name) {
        plain.clearStatistics(name);
    }

    @Override
    public CacheStatistics getCacheStatistics(String name) {
        return plain.getCacheStatistics(name);
    }

    @Override
    public <T> T execute(Function<RedisConnection, T> callback) {
        return plain.execute(callback);
    }
}
