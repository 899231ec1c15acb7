package example.shop.forms;

import example.shop.Product;
import example.shop.ProductRepository;
import example.shop.ProductService;
import example.shop.ShopProperties;
import example.shop.cache.RedisMutex;
import java.time.Duration;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.stereotype.Service;

/**
 * On a miss, the holder of a lock loads. The others poll, the lock can be evicted, and a slow
 * loader can overwrite a newer value.
 */
@Service("mutex")
public class MutexProductService implements ProductService {
    private final RedisTemplate<String, Product> cache;
    private final RedisMutex mutex;
    private final ProductRepository repository;
    private final Duration ttl;

    MutexProductService(
            RedisTemplate<String, Product> cache, RedisMutex mutex, ProductRepository repository, ShopProperties shop) {
        this.cache = cache;
        this.mutex = mutex;
        this.repository = repository;
        this.ttl = shop.ttl();
    }

    @Override
    public Product find(long id) {
        String key = Product.cacheKey(id);
        return mutex.readOrLoad(key, () -> cache.opsForValue().get(key), () -> {
            Product product = repository.load(id);
            cache.opsForValue().set(key, product, ttl);
            return product;
        });
    }
}
