package cachesrv.spring;

import io.lettuce.core.RedisClient;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Puts Spring Boot's own cache manager on leases, so its keys, serializers, TTLs and customizers
 * all stay as the app set them.
 */
@AutoConfiguration(after = DataRedisAutoConfiguration.class)
@ConditionalOnClass(RedisClient.class)
@ConditionalOnBean(LettuceConnectionFactory.class)
@ConditionalOnBooleanProperty(name = "cachesrv.cache.enabled", matchIfMissing = true)
@EnableConfigurationProperties(LeaseProperties.class)
public final class LeaseCacheAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    LeaseCacheWriter leaseCacheWriter(
            LettuceConnectionFactory connections,
            LeaseProperties properties,
            @Qualifier(TaskExecutionAutoConfiguration.APPLICATION_TASK_EXECUTOR_BEAN_NAME)
                    ObjectProvider<Executor> executor) {
        Executor background = executor.getIfAvailable(() -> new SimpleAsyncTaskExecutor("cachesrv-refresh-"));
        return new LeaseCacheWriter(connections, properties, background);
    }

    /** First, so that an app's customizer can still choose another writer. */
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    RedisCacheManagerBuilderCustomizer leaseCacheCustomizer(LeaseCacheWriter writer) {
        return builder -> builder.cacheWriter(writer);
    }
}
