package example.shop.forms;

import example.shop.Product;
import example.shop.ProductRepository;
import example.shop.ProductService;
import example.shop.ShopProperties;
import example.shop.cache.RedisMutex;
import java.time.Duration;
import java.time.Instant;
import org.springframework.core.task.TaskExecutor;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.stereotype.Service;

/**
 * The value carries its own deadline, and the key outlives it. Past the deadline, readers get the
 * old value while one reloads in the background. Every reader must know the wrapper, and a cold key
 * still needs the mutex.
 */
@Service("logical")
public class LogicalExpiryProductService implements ProductService {
    public record Entry(Product product, Instant freshUntil) {
        boolean outdated() {
            return Instant.now().isAfter(freshUntil);
        }
    }

    private final RedisTemplate<String, Entry> cache;
    private final RedisMutex mutex;
    private final TaskExecutor background;
    private final ProductRepository repository;
    private final Duration ttl;

    LogicalExpiryProductService(
            RedisTemplate<String, Entry> cache,
            RedisMutex mutex,
            TaskExecutor background,
            ProductRepository repository,
            ShopProperties shop) {
        this.cache = cache;
        this.mutex = mutex;
        this.background = background;
        this.repository = repository;
        this.ttl = shop.ttl();
    }

    @Override
    public Product find(long id) {
        String key = "product-entry:" + id;
        Entry entry = mutex.readOrLoad(key, () -> cache.opsForValue().get(key), () -> load(key, id));
        if (entry.outdated()) {
            String token = mutex.tryLock(key);
            if (token != null) {
                background.execute(() -> refresh(key, id, token));
            }
        }
        return entry.product();
    }

    private void refresh(String key, long id, String token) {
        try {
            // The last holder may have refreshed it between our read and our lock.
            Entry entry = cache.opsForValue().get(key);
            if (entry == null || entry.outdated()) {
                load(key, id);
            }
        } finally {
            mutex.unlock(key, token);
        }
    }

    private Entry load(String key, long id) {
        Entry entry = new Entry(repository.load(id), Instant.now().plus(ttl));
        cache.opsForValue().set(key, entry, ttl.multipliedBy(10));
        return entry;
    }
}
