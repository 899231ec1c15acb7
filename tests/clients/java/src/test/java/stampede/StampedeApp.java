package stampede;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The Java app of scripts/stampedes, whose protocol is in scripts/crowds/app.py. */
@EnableAutoConfiguration
@EnableCaching
@Import(StampedeApp.Products.class)
public class StampedeApp {
    private static final Map<String, CompletableFuture<String>> queries = new ConcurrentHashMap<>();

    interface Form extends BiFunction<String, Supplier<String>, String> {}

    static class Products {
        private final StringRedisTemplate redis;

        Products(StringRedisTemplate redis) {
            this.redis = redis;
        }

        @Cacheable(cacheNames = "product", key = "#p0", sync = true)
        public String cacheable(String id, Supplier<String> load) {
            return load.get();
        }

        public String template(String id, Supplier<String> load) {
            String row = redis.opsForValue().get("product:" + id);
            if (row == null && (row = load.get()) != null) {
                redis.opsForValue().set("product:" + id, row, Duration.ofMinutes(10));
            }
            return row;
        }
    }

    public static void main(String[] args) throws IOException {
        Map<String, Form> forms = args[0].equals("spring")
                ? Map.of("plain", start(false)::cacheable, "adapter", start(true)::cacheable)
                : Map.of("plain", start(false)::template);
        var threads = Executors.newCachedThreadPool();
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            if (words[0].equals("get")) {
                threads.execute(() -> serve(words[1], forms.get(words[2]), words[3]));
            } else {
                queries.remove(words[1]).complete(words[2]);
            }
        }
        System.exit(0);
    }

    private static Products start(boolean withAdapter) {
        return new SpringApplicationBuilder(StampedeApp.class)
                .web(WebApplicationType.NONE)
                .lazyInitialization(true)
                .properties("spring.data.redis.host=127.0.0.1", "spring.data.redis.port=${REDIS_PORT}")
                .properties("spring.cache.redis.time-to-live=10m", "cachesrv.cache.enabled=" + withAdapter)
                // Spring would otherwise pick Redisson, which another test brings.
                .properties("spring.cache.type=redis")
                .properties("spring.main.banner-mode=off", "logging.level.root=off")
                .run()
                .getBean(Products.class);
    }

    private static void serve(String request, Form form, String id) {
        System.out.println("began " + request);
        try {
            String row = form.apply(id, () -> query(request));
            System.out.println("done " + request + " " + Objects.toString(row, "none"));
        } catch (RuntimeException error) {
            System.out.println("done " + request + " error " + error.toString().replace('\n', ' '));
        }
    }

    private static String query(String request) {
        var answer = new CompletableFuture<String>();
        queries.put(request, answer);
        System.out.println("load " + request);
        return switch (answer.join()) {
            case "error" -> throw new IllegalStateException("the database is down");
            case "none" -> null;
            default -> answer.join();
        };
    }
}
