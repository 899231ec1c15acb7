package example.shop.cache;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.stereotype.Component;

/** The usual Redis lock: {@code SET lock token NX EX 5}, with waiters that poll. */
@Component
public class RedisMutex {
    private static final Duration LOCK_TTL = Duration.ofSeconds(5);
    private static final Duration MAX_WAIT = LOCK_TTL.multipliedBy(2);
    private static final long POLL_MILLIS = 50;

    // A holder that outlived its lock must not delete the next holder's.
    private static final RedisScript<Long> UNLOCK = RedisScript.of(
            "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0", Long.class);

    private final StringRedisTemplate redis;

    RedisMutex(StringRedisTemplate redis) {
        this.redis = redis;
    }

    /** Returns what {@code read} finds. While that is null, one caller runs {@code load} and the others poll. */
    public <V> V readOrLoad(String key, Supplier<V> read, Supplier<V> load) {
        long deadline = System.nanoTime() + MAX_WAIT.toNanos();
        V value;
        while ((value = read.get()) == null) {
            String token = tryLock(key);
            if (token != null) {
                try {
                    // The last holder may have filled the cache between our read and our lock.
                    value = read.get();
                    return value != null ? value : load.get();
                } finally {
                    unlock(key, token);
                }
            }
            pause(key, deadline);
        }
        return value;
    }

    /** Returns the token that unlocks {@code key}, or null if another caller holds its lock. */
    public String tryLock(String key) {
        String token = UUID.randomUUID().toString();
        return Boolean.TRUE.equals(redis.opsForValue().setIfAbsent(lockKey(key), token, LOCK_TTL)) ? token : null;
    }

    public void unlock(String key, String token) {
        redis.execute(UNLOCK, List.of(lockKey(key)), token);
    }

    // A prefix, not a suffix: a rule for product:* must never match a lock.
    private static String lockKey(String key) {
        return "lock:" + key;
    }

    private static void pause(String key, long deadline) {
        if (System.nanoTime() - deadline > 0) {
            throw new CannotAcquireLockException("Nobody loaded " + key + " within " + MAX_WAIT);
        }
        try {
            Thread.sleep(POLL_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CannotAcquireLockException("Interrupted while waiting for " + key, e);
        }
    }
}
