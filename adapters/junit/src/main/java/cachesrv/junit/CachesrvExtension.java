package cachesrv.junit;

import java.lang.reflect.Constructor;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ExtensionContext.Store;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/** What {@link WithCachesrv} registers. */
final class CachesrvExtension implements ParameterResolver, AfterEachCallback {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == CacheServer.class;
    }

    @Override
    public CacheServer resolveParameter(ParameterContext parameter, ExtensionContext context) {
        if (context.getTestMethod().isEmpty()
                || parameter.getDeclaringExecutable() instanceof Constructor) {
            throw new ParameterResolutionException(
                    "A CacheServer belongs to one test: take it in a test, @BeforeEach or @AfterEach"
                            + " method. For one that tests share, call CacheServer.start()");
        }
        CacheServer server = store(context).get(CacheServer.class, CacheServer.class);
        if (server == null) {
            server = new CacheServer(settings(context));
            store(context).put(CacheServer.class, server);
        }
        return server;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        CacheServer server = store(context).remove(CacheServer.class, CacheServer.class);
        if (server != null) {
            server.stop();
        }
    }

    private static Store store(ExtensionContext context) {
        return context.getStore(Namespace.create(CachesrvExtension.class));
    }

    private static Settings settings(ExtensionContext context) {
        Settings outer = context.getParent().map(it -> settings(it)).orElse(Settings.DEFAULTS);
        return AnnotationSupport.findAnnotation(context.getElement(), WithCachesrv.class)
                .map(annotation -> outer.with(annotation.value()))
                .orElse(outer);
    }
}
