package cachesrv.spring;

import static io.lettuce.core.codec.ByteArrayCodec.INSTANCE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.output.ValueOutput;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.cache.BatchStrategies;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** cachesrv's commands on Spring's shared connection, and what stands in for them on Redis. None blocks. */
final class Commands {
    /** What a read found. {@code busy} means that another caller is loading. */
    record Answer(byte @Nullable [] stored, byte @Nullable [] token, boolean busy) {
        static final Answer BUSY = new Answer(null, null, true);

        /** A token is for one caller. */
        Answer forOthers() {
            return stored == null && token != null ? BUSY : new Answer(stored, null, busy);
        }
    }

    private static final String UNKNOWN = "ERR unknown command";

    private final LettuceConnectionFactory connections;
    private volatile boolean hasLeases = true;

    Commands(LettuceConnectionFactory connections) {
        this.connections = connections;
    }

    Answer read(byte[] key, Duration lease, long staleMillis) {
        if (hasLeases) {
            try {
                var reply = (List<?>) Objects.requireNonNull(send(new ValueListOutput<>(INSTANCE),
                        "CACHE.GET", key, "LEASE", lease.toMillis(), "STALE", staleMillis));
                byte[] stored = (byte[]) reply.get(1);
                byte[] token = (byte[]) reply.get(2);
                return new Answer(stored, token, stored == null && token == null);
            } catch (DataAccessException error) {
                if (says(error, UNKNOWN)) {
                    hasLeases = false;
                } else if (!says(error, "ERR too many leases")) {
                    throw error;
                }
            }
        }
        try (var connection = connections.getConnection()) {
            return new Answer(connection.stringCommands().get(key), null, false);
        }
    }

    /** The server refuses it if the key was written or deleted since the token was granted. */
    void fill(byte[] key, byte[] stored, byte[] token, Duration ttl) {
        if (ttl.isZero()) {
            send(new ValueOutput<>(INSTANCE), "CACHE.SET", key, stored, token);
        } else {
            send(new ValueOutput<>(INSTANCE), "CACHE.SET", key, stored, token, "PX", ttl.toMillis());
        }
    }

    void release(byte[] key, byte[] token) {
        send(new IntegerOutput<>(INSTANCE), "CACHE.RELEASE", key, token);
    }

    /** Unlike KEYS and DEL, CACHE.DELETE also refuses the loads that are under way. */
    long clear(RedisConnection connection, String cache, byte[] pattern) {
        try {
            return (Long) Objects.requireNonNull(((LettuceConnection) connection)
                    .execute("CACHE.DELETE", new IntegerOutput<>(INSTANCE), pattern));
        } catch (DataAccessException error) {
            if (!says(error, UNKNOWN)) {
                throw error;
            }
            return BatchStrategies.keys().cleanCache(connection, cache, pattern);
        }
    }

    private @Nullable Object send(CommandOutput<byte[], byte[], ?> reply, String command, Object... args) {
        byte[][] encoded = Arrays.stream(args)
                .map(arg -> arg instanceof byte[] bytes ? bytes : arg.toString().getBytes(UTF_8))
                .toArray(byte[][]::new);
        try (var connection = (LettuceConnection) connections.getConnection()) {
            return connection.execute(command, reply, encoded);
        }
    }

    private static boolean says(DataAccessException error, String start) {
        return error.getMostSpecificCause() instanceof RedisCommandExecutionException reply
                && String.valueOf(reply.getMessage()).startsWith(start);
    }
}
