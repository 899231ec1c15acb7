package example.shop;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Repository;

/** Stands in for a slow database that has a product for every id, and counts its queries. */
@Repository
public class ProductRepository {
    private static final int LIST_PRICE = 999;
    private static final long QUERY_MILLIS = 200;

    private final Map<Long, Integer> prices = new ConcurrentHashMap<>();
    private final AtomicInteger loads = new AtomicInteger();

    public Product load(long id) {
        loads.incrementAndGet();
        Product product = new Product(id, prices.getOrDefault(id, LIST_PRICE));
        try {
            Thread.sleep(QUERY_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return product;
    }

    public void save(Product product) {
        prices.put(product.id(), product.priceInCents());
    }

    public int loads() {
        return loads.get();
    }
}
