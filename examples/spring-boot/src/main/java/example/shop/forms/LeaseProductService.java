package example.shop.forms;

import example.shop.Product;
import example.shop.ProductRepository;
import example.shop.ProductService;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;

/**
 * With cachesrv's starter in pom.xml, {@code sync = true} takes a lease: cachesrv picks the one
 * loader among all instances, and refuses a fill that an eviction overtook.
 */
@Service("lease")
public class LeaseProductService implements ProductService {
    private final ProductRepository repository;

    LeaseProductService(ProductRepository repository) {
        this.repository = repository;
    }

    @Override
    @Cacheable(cacheNames = "products", sync = true)
    public Product find(long id) {
        return repository.load(id);
    }
}
