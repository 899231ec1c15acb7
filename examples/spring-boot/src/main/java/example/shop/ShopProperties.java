package example.shop;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** @param ttl how long a product may be served from the cache */
@ConfigurationProperties("shop")
public record ShopProperties(Duration ttl) {}
