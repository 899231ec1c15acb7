interface Prefixed {
  options?: { keyPrefix?: string | Uint8Array };
}

/** A client or a cluster client of ioredis. */
export interface IoredisClient extends Prefixed {
  call(command: string, ...args: string[]): Promise<unknown>;
}

/** A client of node-redis. */
export interface NodeRedisClient extends Prefixed {
  sendCommand(args: string[]): Promise<unknown>;
}

/** A cluster client of node-redis. */
export interface NodeRedisCluster {
  masters: unknown;
  _keyPrefix?: string | Uint8Array;
  sendCommand(firstKey: string, isReadonly: boolean, args: string[]): Promise<unknown>;
}

export type Client = IoredisClient | NodeRedisClient | NodeRedisCluster;

export interface Serializer {
  stringify(value: unknown): string;
  parse(stored: string): unknown;
}

export interface LeaseCacheOptions {
  /** How long a load may take before another caller takes over. The default is 5000. */
  leaseMs?: number;
  /** How long a loader's null or undefined is remembered. The default is 5000. */
  missingTtlMs?: number;
  /** A read in this last part of the TTL starts a reload in the background. The default is 0.1. */
  staleFraction?: number;
  /** The default is `JSON`. */
  serializer?: Serializer;
  /** Told when a reload in the background fails. The default emits a process warning. */
  onRefreshError?: (error: unknown, key: string) => void;
}

/** A loader's undefined comes back as null. */
export type Cached<T> = T extends undefined ? null : T;

/**
 * Among all callers in all processes, one loads a key. On Redis it is plain cache-aside.
 * Make one for each client.
 */
export class LeaseCache {
  constructor(client: Client, options?: LeaseCacheOptions);

  /**
   * Returns the cached value, or else calls `load` and caches its result for `ttlMs`.
   * To invalidate, delete the key: a load that began before the delete is not stored.
   */
  getOrLoad<T>(key: string, ttlMs: number, load: () => T | PromiseLike<T>): Promise<Cached<T>>;
}
