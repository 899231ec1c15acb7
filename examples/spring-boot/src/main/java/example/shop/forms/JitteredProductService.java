package example.shop.forms;

import example.shop.Product;
import example.shop.ProductRepository;
import example.shop.ProductService;
import example.shop.ShopProperties;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.stereotype.Service;

/**
 * Adds up to a fifth to each TTL, so that keys written together don't expire together. It does
 * nothing for one hot key.
 */
@Service("jittered")
public class JitteredProductService implements ProductService {
    private final RedisTemplate<String, Product> cache;
    private final ProductRepository repository;
    private final Duration ttl;

    JitteredProductService(RedisTemplate<String, Product> cache, ProductRepository repository, ShopProperties shop) {
        this.cache = cache;
        this.repository = repository;
        this.ttl = shop.ttl();
    }

    @Override
    public Product find(long id) {
        String key = Product.cacheKey(id);
        Product product = cache.opsForValue().get(key);
        if (product == null) {
            product = repository.load(id);
            long jitter = ThreadLocalRandom.current().nextLong(ttl.toMillis() / 5 + 1);
            cache.opsForValue().set(key, product, ttl.plusMillis(jitter));
        }
        return product;
    }
}
