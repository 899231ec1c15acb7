package example.shop.forms;

import example.shop.Product;
import example.shop.ProductRepository;
import example.shop.ProductService;
import example.shop.ShopProperties;
import java.time.Duration;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.stereotype.Service;

/**
 * Cache-aside, as most apps write it. When a hot key expires, every request that arrives during the
 * reload goes to the database too. One line in cachesrv's config stops that, with no change here:
 * {@code cache-rule product:* stale 10s}.
 */
@Service("plain")
public class PlainProductService implements ProductService {
    private final RedisTemplate<String, Product> cache;
    private final ProductRepository repository;
    private final Duration ttl;

    PlainProductService(RedisTemplate<String, Product> cache, ProductRepository repository, ShopProperties shop) {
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
            cache.opsForValue().set(key, product, ttl);
        }
        return product;
    }
}
