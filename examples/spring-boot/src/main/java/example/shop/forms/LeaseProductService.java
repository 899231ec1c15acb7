package example.shop.forms;

import example.shop.Product;
import example.shop.ProductRepository;
import example.shop.ProductService;
import example.shop.ShopProperties;
import example.shop.cache.LeaseCache;
import java.time.Duration;
import org.springframework.stereotype.Service;

/**
 * cachesrv picks the one loader, wakes the waiters when the value arrives, and refuses a fill that
 * an invalidation overtook. The value is the same JSON that the plain form reads.
 */
@Service("lease")
public class LeaseProductService implements ProductService {
    private static final Duration STALE = Duration.ofSeconds(10);

    private final LeaseCache<Product> cache;
    private final ProductRepository repository;
    private final Duration ttl;

    LeaseProductService(LeaseCache<Product> cache, ProductRepository repository, ShopProperties shop) {
        this.cache = cache;
        this.repository = repository;
        this.ttl = shop.ttl();
    }

    @Override
    public Product find(long id) {
        return cache.get(Product.cacheKey(id), ttl, STALE, () -> repository.load(id));
    }
}
