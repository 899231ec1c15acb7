package cachesrv.junit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives each test that has a {@link CacheServer} parameter a private, empty server. Its
 * {@code @BeforeEach} and {@code @AfterEach} methods get the same one.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@ExtendWith(CachesrvExtension.class)
public @interface WithCachesrv {
    /**
     * Settings, each a name and its value, such as {@code "maxmemory 10mb"}. Those of a method
     * replace those of its class that have the same name.
     */
    String[] value() default {};
}
