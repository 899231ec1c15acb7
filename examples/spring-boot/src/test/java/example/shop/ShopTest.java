package example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import java.util.Collections;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The app on the server at REDIS_PORT, and two ways to send a crowd after one product. */
@SpringBootTest(
        webEnvironment = RANDOM_PORT,
        properties = {"spring.data.redis.port=${REDIS_PORT}", "shop.ttl=4s", "cachesrv.cache.stale-fraction=0.5"})
@Timeout(30)
abstract class ShopTest {
    static final int THREADS = 50;

    /** Far more than one load. The exact number is up to the scheduler. */
    static final int STAMPEDE = 5;

    /** Each test has a product of its own, so none has to flush the cache. */
    final long id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);

    @Autowired Map<String, ProductService> forms;
    @Autowired ProductRepository repository;
    @Autowired StringRedisTemplate redis;

    /** All threads ask at once for a product that is not in the cache. */
    int loadsOfColdKey(String form) throws Exception {
        Product product = new Product(id, 100);
        repository.save(product);
        return loadsDuring(() -> assertThat(forms.get(form).find(id)).isEqualTo(product));
    }

    /** The price changes in the database, and all threads read the cached product until they see that. */
    int loadsAsHotKeyAges(String form) throws Exception {
        ProductService service = forms.get(form);
        service.find(id);
        Product repriced = new Product(id, 100);
        repository.save(repriced);
        return loadsDuring(() -> {
            while (!service.find(id).equals(repriced)) {
                Thread.sleep(25);
            }
            return null;
        });
    }

    int loadsDuring(Callable<?> request) throws Exception {
        int before = repository.loads();
        CyclicBarrier start = new CyclicBarrier(THREADS);
        Callable<Object> together = () -> {
            start.await();
            return request.call();
        };
        ExecutorService crowd = Executors.newFixedThreadPool(THREADS);
        try {
            for (Future<Object> outcome : crowd.invokeAll(Collections.nCopies(THREADS, together))) {
                outcome.get();
            }
        } finally {
            crowd.shutdownNow();
        }
        return repository.loads() - before;
    }
}
