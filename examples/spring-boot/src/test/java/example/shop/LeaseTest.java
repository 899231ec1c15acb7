package example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import example.shop.cache.LeaseCache;
import java.time.Duration;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

@Tag("cachesrv")
class LeaseTest extends ShopTest {
    @Autowired LeaseCache<Product> leases;

    @Test
    void loadsAColdKeyOnce() throws Exception {
        assertThat(loadsOfColdKey("lease")).isOne();
    }

    @Test
    void loadsOnceAsAHotKeyAges() throws Exception {
        assertThat(loadsAsHotKeyAges("lease")).isOne();
    }

    @Test
    void anInvalidationBeatsASlowLoader() {
        Product repriced = new Product(id, 100);
        get(() -> {
            Product outdated = repository.load(id);
            repository.save(repriced);
            redis.delete(Product.cacheKey(id));
            return outdated;
        });
        assertThat(get(() -> repository.load(id))).isEqualTo(repriced);
    }

    @Test
    void aFailedLoadIsReportedAndTheNextCallerLoads() {
        assertThatIllegalStateException().isThrownBy(() -> get(() -> {
            throw new IllegalStateException("The database is down");
        }));
        assertThat(get(() -> repository.load(id))).isEqualTo(new Product(id, 999));
    }

    private Product get(Supplier<Product> loader) {
        return leases.get(Product.cacheKey(id), Duration.ofMinutes(1), Duration.ofSeconds(10), loader);
    }
}
