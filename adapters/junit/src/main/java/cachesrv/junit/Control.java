package cachesrv.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The connection that carries CACHE.CLOCK and CACHE.FAULT, so that no client library is needed. It
 * stays connected, so it still works after a test changes the password or {@code maxclients}.
 */
final class Control {
    static final String HOST = "127.0.0.1";
    private static final int TIMEOUT_MILLIS = 30_000;
    private static final String NEEDS =
            "the fixture needs the default user, with admin commands and no password but requirepass";

    private final int port;
    private final Optional<String> password;
    private Socket socket;
    private InputStream replies;
    private boolean isClosed;

    Control(int port, Optional<String> password) {
        this.port = port;
        this.password = password;
        connect();
    }

    synchronized Object call(Object... words) {
        if (isClosed) {
            throw new CachesrvException("the server has been stopped");
        }
        try {
            try {
                probe();
            } catch (EOFException | SocketException closed) {
                // CLIENT KILL or the `timeout` setting has closed it.
                socket.close();
                connect();
            }
            return request(words);
        } catch (IOException cause) {
            throw new CachesrvException("cachesrv did not answer", cause);
        }
    }

    synchronized void close() {
        isClosed = true;
        try {
            socket.close();
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    private void connect() {
        try {
            socket = new Socket(HOST, port);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            replies = new BufferedInputStream(socket.getInputStream());
            if (password.isPresent()) {
                request("AUTH", password.get());
            }
            probe();
        } catch (CachesrvException refusal) {
            throw new CachesrvException(NEEDS + ": " + refusal.getMessage());
        } catch (IOException cause) {
            throw new CachesrvException("can't connect to cachesrv at " + HOST + ":" + port, cause);
        }
    }

    private void probe() throws IOException {
        // Unlike PING, this meets no fault.
        request("CACHE.FAULT", "LIST");
    }

    private Object request(Object... words) throws IOException {
        var request = new StringBuilder("*" + words.length + "\r\n");
        for (Object word : words) {
            request.append("$" + word.toString().getBytes(UTF_8).length + "\r\n" + word + "\r\n");
        }
        socket.getOutputStream().write(request.toString().getBytes(UTF_8));
        return read();
    }

    private Object read() throws IOException {
        String line = readLine();
        String rest = line.substring(1);
        return switch (line.charAt(0)) {
            case '-' -> throw new CachesrvException(rest);
            case ':' -> Long.valueOf(rest);
            case '$' -> rest.equals("-1") ? null : readBulk(Integer.parseInt(rest));
            case '*' -> readArray(Integer.parseInt(rest));
            default -> rest;
        };
    }

    private String readBulk(int length) throws IOException {
        var text = new String(replies.readNBytes(length), UTF_8);
        readLine();
        return text;
    }

    private List<Object> readArray(int count) throws IOException {
        var items = new ArrayList<Object>();
        while (items.size() < count) {
            items.add(read());
        }
        return items;
    }

    private String readLine() throws IOException {
        var line = new ByteArrayOutputStream();
        for (int next; (next = replies.read()) != '\n'; ) {
            if (next < 0) {
                throw new EOFException("cachesrv closed the connection");
            }
            line.write(next);
        }
        return line.toString(UTF_8).stripTrailing();
    }
}
