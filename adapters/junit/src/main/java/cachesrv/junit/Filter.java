package cachesrv.junit;

import java.util.List;

/** Narrows which requests a fault hits. With none, all but those that set up a connection. */
public final class Filter {
    final List<Object> words;

    private Filter(String name, Object value) {
        words = List.of(name, value);
    }

    public static Filter command(String name) {
        return new Filter("COMMAND", name);
    }

    /** Requests with a key that matches this glob pattern. */
    public static Filter key(String pattern) {
        return new Filter("KEY", pattern);
    }

    public static Filter rate(int percent) {
        return new Filter("RATE", percent);
    }

    public static Filter times(long count) {
        return new Filter("TIMES", count);
    }
}
