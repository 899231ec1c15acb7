package clients;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

class RedissonTest {
    @AutoClose("shutdown") static final RedissonClient first = connect();
    @AutoClose("shutdown") static final RedissonClient second = connect();

    @Test
    void lockIsReentrantAndExclusive() {
        RLock lock = first.getLock("reentrant");
        lock.lock();
        lock.lock();
        assertThat(lock.getHoldCount()).isEqualTo(2);
        lock.unlock();
        assertThat(second.getLock("reentrant").tryLock()).isFalse();
        lock.unlock();
        assertThat(second.getLock("reentrant").tryLock()).isTrue();
    }

    @Test
    void unlockWakesAWaiter() throws Exception {
        // Held for longer than we wait, so only the published unlock can wake the waiter.
        RLock lock = first.getLock("contended");
        lock.lock(600, SECONDS);
        Future<Boolean> waiter = second.getLock("contended").tryLockAsync(600, SECONDS);
        await().until(() -> first.getTopic("redisson_lock__channel:{contended}").countSubscribers() == 1);
        assertThat(waiter).isNotDone();
        lock.unlock();
        assertThat(waiter.get(20, SECONDS)).isTrue();
    }

    @Test
    void abandonedLockExpires() throws Exception {
        first.getLock("abandoned").lock(200, MILLISECONDS);
        assertThat(second.getLock("abandoned").tryLock(20, SECONDS)).isTrue();
    }

    private static RedissonClient connect() {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + Server.HOST + ":" + Server.PORT);
        return Redisson.create(config);
    }
}
