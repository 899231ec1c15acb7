package example.shop.forms;

import example.shop.Product;
import example.shop.ProductRepository;
import example.shop.ProductService;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;

/** The plain form, written by Spring. Its keys look like {@code products::42}. */
@Service("cacheable")
public class CacheableProductService implements ProductService {
    private final ProductRepository repository;

    CacheableProductService(ProductRepository repository) {
        this.repository = repository;
    }

    @Override
    @Cacheable("products")
    public Product find(long id) {
        return repository.load(id);
    }
}
