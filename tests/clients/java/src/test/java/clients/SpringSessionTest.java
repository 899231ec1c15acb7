package clients;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.session.FindByIndexNameSessionRepository.PRINCIPAL_NAME_INDEX_NAME;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.EventListener;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.session.data.redis.RedisIndexedSessionRepository;
import org.springframework.session.data.redis.config.annotation.web.http.EnableRedisIndexedHttpSession;
import org.springframework.session.events.AbstractSessionEvent;
import org.springframework.session.events.SessionCreatedEvent;
import org.springframework.session.events.SessionDeletedEvent;
import org.springframework.session.events.SessionExpiredEvent;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

@SpringJUnitConfig
class SpringSessionTest {
    static final BlockingQueue<AbstractSessionEvent> events = new LinkedBlockingQueue<>();

    // Without its cleanup job, only the server's own expiry can raise the event.
    @Configuration
    @EnableRedisIndexedHttpSession(cleanupCron = "-")
    static class App {
        @Bean
        LettuceConnectionFactory connections() {
            return new LettuceConnectionFactory(Server.HOST, Server.PORT);
        }

        @EventListener
        void record(AbstractSessionEvent event) {
            events.add(event);
        }
    }

    @Autowired RedisIndexedSessionRepository sessions;

    @Test
    void sessionIsFoundByUserUntilItIsDeleted() throws Exception {
        String id = logIn("ada", Duration.ofMinutes(30));
        assertThat(sessions.findById(id).<String>getAttribute("cart")).isEqualTo("3 books");
        assertThat(sessions.findByPrincipalName("ada")).containsOnlyKeys(id);

        sessions.deleteById(id);
        expect(SessionDeletedEvent.class, id);
        assertThat(sessions.findByPrincipalName("ada")).isEmpty();
    }

    @Test
    void idleSessionExpiresWithAnEvent() throws Exception {
        String id = logIn("grace", Duration.ofSeconds(2));
        expect(SessionExpiredEvent.class, id);
        assertThat(sessions.findById(id)).isNull();
    }

    private String logIn(String user, Duration idleLimit) throws InterruptedException {
        var session = sessions.createSession();
        session.setAttribute(PRINCIPAL_NAME_INDEX_NAME, user);
        session.setAttribute("cart", "3 books");
        session.setMaxInactiveInterval(idleLimit);
        sessions.save(session);
        expect(SessionCreatedEvent.class, session.getId());
        return session.getId();
    }

    private static void expect(Class<? extends AbstractSessionEvent> type, String id) throws InterruptedException {
        AbstractSessionEvent event = events.poll(20, SECONDS);
        assertThat(event).isInstanceOf(type);
        assertThat(event.getSessionId()).isEqualTo(id);
    }
}
