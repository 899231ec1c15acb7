type Value = string | number | boolean;

/** The server's settings by name. One that may be repeated, such as `cache-rule`, takes an array. */
export type Settings = Record<string, Value | readonly Value[] | undefined>;

/** Which requests a fault hits. With none of these, all but those that set up a connection. */
export interface Filter {
  command?: string;
  /** A glob pattern. */
  key?: string;
  /** A whole percentage. */
  rate?: number;
  times?: number;
}

/** A fault that was added to a server. It does not outlive a restart. */
export interface Fault {
  /** How many requests it has hit. */
  fired(): Promise<number>;
  remove(): Promise<void>;
}

/** Makes a server fail. The first fault that matches a request applies. */
export interface Faults {
  /** Requests run that much later, in real time. */
  delay(ms: number, where?: Filter): Promise<Fault>;
  /** Requests are not run, and get this error, such as "OOM out of memory". */
  error(text: string, where?: Filter): Promise<Fault>;
  /** Requests read their keys as absent. The values stay. */
  miss(where?: Filter): Promise<Fault>;
  /** Requests lose their connection, and are not run. */
  disconnectBefore(where?: Filter): Promise<Fault>;
  /** Requests are run, and lose their connection before the reply. */
  disconnectAfter(where?: Filter): Promise<Fault>;
  /** Removes all faults. */
  clear(): Promise<void>;
  /** Makes `rate` pick the same requests in every run. */
  seed(seed: number): Promise<void>;
}

export interface CacheServer {
  /** The address to give a client, such as `redis://127.0.0.1:49152`. */
  readonly url: string;
  readonly host: string;
  readonly port: number;
  readonly faults: Faults;
  /** Moves time forward. When it resolves, all that was due has expired. */
  advanceClock(ms: number): Promise<void>;
  /** Stops time, so that only `advanceClock` moves it. */
  freezeClock(): Promise<void>;
  /** Kills the server, so that clients are cut off and refused until `restart`. */
  stop(): Promise<void>;
  /** Starts anew on the same port, as after a crash. The clock stays frozen or ahead. */
  restart(): Promise<void>;
}

/**
 * Starts a private, empty server, from the binary in `CACHESRV_BIN` or on the path.
 *
 * It stops when the test has ended, after the test's own `after` hooks. For a server that outlives
 * a test, pass `{}`. It ends at `stop`, or when this process does, however that happens.
 */
export function cachesrv(test: { signal?: AbortSignal }, settings?: Settings): Promise<CacheServer>;
