package example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.cache.CacheManager;
import org.springframework.web.client.RestClient;

class SpringFeaturesTest extends ShopTest {
    @LocalServerPort int port;
    @Autowired CacheManager caches;

    @Test
    void cacheableServesFromTheCacheUntilItIsCleared() {
        String key = "products::" + id;
        int before = repository.loads();
        Product product = forms.get("cacheable").find(id);
        assertThat(redis.hasKey(key)).isTrue();

        assertThat(forms.get("cacheable").find(id)).isEqualTo(product);
        assertThat(repository.loads() - before).isOne();

        redis.persist(key);
        caches.getCache("products").clear();
        assertThat(redis.hasKey(key)).isFalse();
    }

    @Test
    void productsAreCachedAsJson() {
        String json = "{\"id\":" + id + ",\"priceInCents\":999}";
        assertThat(get("/plain/products/" + id)).isEqualTo(json);
        assertThat(redis.opsForValue().get(Product.cacheKey(id))).isEqualTo(json);
    }

    @Test
    void healthCheckFindsTheServerUp() {
        assertThat(get("/actuator/health")).contains("\"redis\":{\"status\":\"UP\"}");
    }

    private String get(String path) {
        return RestClient.create("http://127.0.0.1:" + port).get().uri(path).retrieve().body(String.class);
    }
}
