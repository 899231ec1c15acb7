package example.shop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stampede, and the cures that apps write for Redis. They behave the same on both servers. */
class RedisCuresTest extends ShopTest {
    @ParameterizedTest
    @ValueSource(strings = {"plain", "jittered"})
    void unprotectedFormsStampedeOnAColdKey(String form) throws Exception {
        assertThat(loadsOfColdKey(form)).isGreaterThan(STAMPEDE);
    }

    @Test
    void plainFormStampedesAsAHotKeyAges() throws Exception {
        assertThat(loadsAsHotKeyAges("plain")).isGreaterThan(STAMPEDE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mutex", "logical"})
    void lockingFormsLoadAColdKeyOnce(String form) throws Exception {
        assertThat(loadsOfColdKey(form)).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mutex", "logical"})
    void lockingFormsLoadOnceAsAHotKeyAges(String form) throws Exception {
        assertThat(loadsAsHotKeyAges(form)).isOne();
    }

    @Test
    void jitterLengthensTtlsByUpToAFifth() {
        List<Long> ttls = LongStream.range(id, id + 12)
                .mapToObj(each -> {
                    forms.get("jittered").find(each);
                    return redis.getExpire(Product.cacheKey(each), MILLISECONDS);
                })
                .toList();
        assertThat(ttls).allMatch(ttl -> ttl > 0 && ttl <= 4800).anyMatch(ttl -> ttl > 4000);
    }
}
