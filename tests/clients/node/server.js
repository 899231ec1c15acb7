import { env } from "node:process";

/** The private server that scripts/clients started for this scenario. */
export const server = { host: "127.0.0.1", port: Number(env.REDIS_PORT) };
