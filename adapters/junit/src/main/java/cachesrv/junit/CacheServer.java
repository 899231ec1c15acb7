package cachesrv.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A private, empty server, from the binary in {@code CACHESRV_BIN} or on the path. It ends when the
 * JVM does, however that happens.
 */
public final class CacheServer implements AutoCloseable {
    private static final String READY = "Listening on port ";

    private Settings settings;
    private Process process;
    private volatile Control control;
    private int port;
    private boolean isFrozen;
    private long advancedMillis;

    CacheServer(Settings chosen) {
        settings = chosen.with("test-fixture yes", "test-clock yes", "test-faults yes");
        launch();
    }

    /** Starts a server that is tied to no test, with settings as in {@link WithCachesrv}. */
    public static CacheServer start(String... settings) {
        return new CacheServer(Settings.DEFAULTS.with(settings));
    }

    /** The address to give a client, such as {@code redis://127.0.0.1:49152}. */
    public String url() {
        return "redis://" + host() + ":" + port();
    }

    public String host() {
        return Control.HOST;
    }

    public synchronized int port() {
        return port;
    }

    /** Moves time forward. When it returns, all that was due has expired. */
    public synchronized void advanceClock(Duration by) {
        control.call("CACHE.CLOCK", "ADVANCE", by.toMillis());
        advancedMillis += by.toMillis();
    }

    /** Stops time, so that only {@link #advanceClock} moves it. */
    public synchronized void freezeClock() {
        control.call("CACHE.CLOCK", "FREEZE");
        isFrozen = true;
    }

    public Faults faults() {
        return new Faults(() -> control);
    }

    /** Kills the server, so that clients are cut off and refused until {@link #restart}. */
    public synchronized void stop() {
        // Closed from the server's side first, the connection lingers on the port, which keeps the
        // system from handing that to another test's server.
        kill();
        control.close();
    }

    /** Starts anew on the same port, as after a crash. The clock stays frozen or ahead. */
    public synchronized void restart() {
        stop();
        launch();
        if (isFrozen) {
            freezeClock();
        }
        control.call("CACHE.CLOCK", "ADVANCE", advancedMillis);
    }

    @Override
    public void close() {
        stop();
    }

    private void launch() {
        String chosen = System.getenv().getOrDefault("CACHESRV_BIN", "");
        String binary = chosen.isEmpty() ? "cachesrv" : chosen;
        var command = new ArrayList<>(List.of(binary));
        command.addAll(settings.flags());
        try {
            process = new ProcessBuilder(command).redirectErrorStream(true).start();
        } catch (IOException cause) {
            String advice = "put cachesrv on the PATH, or its path in CACHESRV_BIN";
            throw new CachesrvException("can't run " + binary + ": " + advice, cause);
        }
        try {
            port = readPort(binary);
            control = new Control(port, settings.password());
        } catch (RuntimeException failure) {
            kill();
            throw failure;
        }
        settings = settings.with("port " + port);
    }

    private int readPort(String binary) {
        var printed = new StringBuilder();
        // Left open and unread, the pipe would fill up with the log and block the server.
        try (var output = process.inputReader(UTF_8)) {
            for (String line; (line = output.readLine()) != null; ) {
                if (line.startsWith(READY)) {
                    return Integer.parseInt(line.substring(READY.length()));
                }
                printed.append('\n').append(line);
            }
        } catch (IOException cause) {
            throw new CachesrvException("can't read what " + binary + " prints", cause);
        }
        throw new CachesrvException(binary + " did not start:" + printed);
    }

    private void kill() {
        process.destroyForcibly().onExit().join();
    }
}
