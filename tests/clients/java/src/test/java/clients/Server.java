package clients;

/** The private server that scripts/clients started for this scenario. */
final class Server {
    static final String HOST = "127.0.0.1";
    static final int PORT = Integer.parseInt(System.getenv("REDIS_PORT"));

    private Server() {}
}
