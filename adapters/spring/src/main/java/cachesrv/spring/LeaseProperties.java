package cachesrv.spring;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/**
 * @param lease how long a load may take before another caller takes over
 * @param missingTtl how long a null is remembered
 * @param staleFraction a read in this last part of the TTL starts a reload in the background
 */
@ConfigurationProperties("cachesrv.cache")
public record LeaseProperties(
        @DefaultValue("5s") Duration lease,
        @DefaultValue("5s") Duration missingTtl,
        @DefaultValue("0.1") double staleFraction) {
    public LeaseProperties {
        Assert.isTrue(lease.toMillis() > 0, "lease must be at least 1ms");
        Assert.isTrue(missingTtl.toMillis() > 0, "missing-ttl must be at least 1ms");
        Assert.isTrue(staleFraction >= 0 && staleFraction <= 0.5, "stale-fraction must be from 0 to 0.5");
    }
}
