package example.shop;

import example.shop.forms.LogicalExpiryProductService.Entry;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.serializer.JacksonJsonRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/** Text keys and JSON values everywhere, so that redis-cli can read what the app wrote. */
@Configuration
@EnableCaching
class CacheConfiguration {
    @Bean
    RedisTemplate<String, Product> productTemplate(RedisConnectionFactory connections) {
        return jsonTemplate(connections, Product.class);
    }

    @Bean
    RedisTemplate<String, Entry> entryTemplate(RedisConnectionFactory connections) {
        return jsonTemplate(connections, Entry.class);
    }

    @Bean
    RedisCacheConfiguration cacheableDefaults(ShopProperties shop) {
        return RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(shop.ttl())
                .serializeValuesWith(SerializationPair.fromSerializer(json(Product.class)));
    }

    private static <V> RedisTemplate<String, V> jsonTemplate(RedisConnectionFactory connections, Class<V> type) {
        var template = new RedisTemplate<String, V>();
        template.setConnectionFactory(connections);
        template.setKeySerializer(RedisSerializer.string());
        template.setValueSerializer(json(type));
        return template;
    }

    private static <V> RedisSerializer<V> json(Class<V> type) {
        return new JacksonJsonRedisSerializer<>(type);
    }
}
