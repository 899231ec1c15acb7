package example.shop.cache;

import static io.lettuce.core.codec.ByteArrayCodec.INSTANCE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.output.ValueOutput;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializer;

/**
 * A read-through cache on cachesrv's leases. Among all threads of all instances, one caller loads a
 * key. To invalidate, delete the key as usual: a load that began before the delete is not stored.
 *
 * <p>This class depends on nothing else in the example. Copy it.
 */
public final class LeaseCache<V> implements AutoCloseable {
    /** Twice the default lease, so that waiters outlast a loader that died. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(10);

    private record Lookup(String state, byte[] value, byte[] token) {}

    private final LettuceConnectionFactory shared;
    private final LettuceConnectionFactory dedicated;
    private final RedisSerializer<V> serializer;
    private final Executor background;

    public LeaseCache(LettuceConnectionFactory connections, RedisSerializer<V> serializer, Executor background) {
        this.serializer = serializer;
        this.background = background;
        shared = connections;
        // Spring shares one connection among all threads, and a wait there would stall them all.
        dedicated = new LettuceConnectionFactory(
                connections.getStandaloneConfiguration(), connections.getClientConfiguration());
        dedicated.setShareNativeConnection(false);
        dedicated.start();
    }

    /**
     * Returns the cached value, or else loads it and caches it for {@code ttl}. A read in the last
     * {@code stale} of that time returns at once, and starts a reload in the background.
     */
    public V get(String key, Duration ttl, Duration stale, Supplier<V> loader) {
        try (var connection = connect(shared)) {
            Lookup found = lookUp(connection, key, stale, Duration.ZERO);
            if (!found.state().equals("busy")) {
                return actOn(found, key, ttl, loader);
            }
        }
        // Kept through the load: a connection that holds a lease can't wait, so it must not go back to a pool.
        try (var connection = connect(dedicated)) {
            return actOn(lookUp(connection, key, stale, MAX_WAIT), key, ttl, loader);
        }
    }

    private V actOn(Lookup found, String key, Duration ttl, Supplier<V> loader) {
        byte[] token = found.token();
        return switch (found.state()) {
            case "hit", "stale" -> serializer.deserialize(found.value());
            case "miss" -> load(key, token, ttl, loader);
            case "refresh" -> {
                background.execute(() -> load(key, token, ttl, loader));
                yield serializer.deserialize(found.value());
            }
            default -> throw new QueryTimeoutException("Nobody loaded " + key + " within " + MAX_WAIT);
        };
    }

    private static Lookup lookUp(LettuceConnection connection, String key, Duration stale, Duration wait) {
        var reply = (List<?>) send(connection, new ValueListOutput<>(INSTANCE),
                "CACHE.GET", key, "STALE", stale.toMillis(), "WAIT", wait.toMillis());
        return new Lookup(new String((byte[]) reply.get(0), UTF_8), (byte[]) reply.get(1), (byte[]) reply.get(2));
    }

    private V load(String key, byte[] token, Duration ttl, Supplier<V> loader) {
        try (var connection = connect(shared)) {
            V value = loader.get();
            // If the key was written or deleted meanwhile, the server refuses this fill.
            send(connection, new ValueOutput<>(INSTANCE),
                    "CACHE.SET", key, serializer.serialize(value), token, "PX", ttl.toMillis());
            return value;
        } catch (RuntimeException failure) {
            release(key, token, failure);
            throw failure;
        }
    }

    /** Lets the next waiter load now, rather than when the lease runs out. */
    private void release(String key, byte[] token, RuntimeException cause) {
        try (var connection = connect(shared)) {
            send(connection, new IntegerOutput<>(INSTANCE), "CACHE.RELEASE", key, token);
        } catch (RuntimeException alsoFailed) {
            cause.addSuppressed(alsoFailed);
        }
    }

    private static LettuceConnection connect(LettuceConnectionFactory connections) {
        return (LettuceConnection) connections.getConnection();
    }

    private static Object send(
            LettuceConnection connection, CommandOutput<?, ?, ?> output, String command, Object... args) {
        byte[][] encoded = Arrays.stream(args)
                .map(arg -> arg instanceof byte[] bytes ? bytes : arg.toString().getBytes(UTF_8))
                .toArray(byte[][]::new);
        return connection.execute(command, output, encoded);
    }

    @Override
    public void close() {
        dedicated.destroy();
    }
}
