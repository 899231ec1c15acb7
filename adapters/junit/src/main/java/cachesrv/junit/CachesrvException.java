package cachesrv.junit;

/** The server could not start, is stopped, or refused a request. */
public final class CachesrvException extends RuntimeException {
    private static final long serialVersionUID = 1;

    CachesrvException(String message) {
        super(message);
    }

    CachesrvException(String message, Throwable cause) {
        super(message, cause);
    }
}
